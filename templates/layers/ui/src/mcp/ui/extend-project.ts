import { basename, dirname } from 'node:path';
import { sourcesIn, withDefaultExport } from '../scripts/discover.ts';
import type { View } from './attach.ts';
import { buildPage } from './build-page.ts';

const FOLDER = 'src/views';

/** Builds each view, and returns the source that adds them to `project`. Other files are helpers. */
export async function extendProject(): Promise<string> {
  const files = await withDefaultExport(sourcesIn(FOLDER).filter((it) => dirname(it) === FOLDER));
  const views = await Promise.all(
    Array.from(files, async (file): Promise<View> => {
      const tool = basename(file, '.ts');
      return { file, tool, html: await buildPage(file, tool) };
    }),
  );
  return `import { attachViews } from './src/mcp/ui/attach.ts';
attachViews(project, ${JSON.stringify(views)});`;
}
