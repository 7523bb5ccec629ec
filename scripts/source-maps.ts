import { decode, encode, type SourceMapSegment } from '@jridgewell/sourcemap-codec';
import type { Plugin } from 'rolldown';

/** Maps only our own code, and only by line. Whole maps would be a third of the package. */
export const smallSourceMaps: Plugin = {
  name: 'small-source-maps',
  transform: {
    filter: { id: /node_modules/ },
    handler: (code) => ({ code, map: { mappings: '' } }),
  },
  generateBundle(_, bundle): void {
    for (const file of Object.values(bundle)) {
      if (file.type !== 'asset' || !file.fileName.endsWith('.map')) continue;
      const map = JSON.parse(String(file.source));
      const mappings = encode(decode(map.mappings).map(firstOfEachLine));
      file.source = JSON.stringify({ ...map, names: [], mappings });
    }
  },
};

function firstOfEachLine(segments: SourceMapSegment[]): SourceMapSegment[] {
  return segments
    .filter(
      ([, source, line], at) => source !== segments[at - 1]?.[1] || line !== segments[at - 1]?.[2],
    )
    .map(([column, source, line = 0]) =>
      source === undefined ? [column] : [column, source, line, 0],
    );
}
