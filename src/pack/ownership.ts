import { join } from 'node:path';
import { editConfig } from '../config/file.ts';
import { readSnapshot } from '../config/snapshot.ts';
import { readPackageJson } from '../core/package-json.ts';
import { hasFeature, type Project } from '../core/project.ts';
import { writeAtomically } from '../system/atomic-write.ts';

/** Where the registry looks, in a published package, for proof that it belongs to an entry. */
export interface OwnershipMarker {
  path: string;
  name?: string;
  set(name: string): Promise<unknown>;
}

const README_MARKER = /(?<=mcp-name: )[\w.-]+\/[\w.-]*\w/;

export function ownershipMarker(project: Project): OwnershipMarker {
  return hasFeature(project, 'python') ? inReadme(project.root) : inPackageJson(project.root);
}

function inPackageJson(root: string): OwnershipMarker {
  const file = { path: join(root, 'package.json'), format: 'json' } as const;
  return {
    path: 'package.json',
    name: (readPackageJson(root) as { mcpName?: string }).mcpName,
    set: (value) => editConfig(file, [['mcpName']], () => [{ path: ['mcpName'], value }]),
  };
}

function inReadme(root: string): OwnershipMarker {
  const file = join(root, 'README.md');
  // One character a byte, so that the rest of the file is written back as it was.
  const read = (): string => readSnapshot(file).bytes.toString('latin1');
  return {
    path: 'README.md',
    name: README_MARKER.exec(read())?.[0],
    async set(name: string): Promise<void> {
      const text = read();
      const eol = text.includes('\r\n') ? '\r\n' : '\n';
      const marked = README_MARKER.test(text)
        ? text.replace(README_MARKER, name)
        : `${text}${eol}<!-- mcp-name: ${name} -->${eol}`;
      if (marked !== text) writeAtomically(file, Buffer.from(marked, 'latin1'));
    },
  };
}
