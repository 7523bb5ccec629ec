import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../core/host.ts';
import { digest, digestsOf, listFiles } from './files.ts';
import { inEnvironment } from './python-paths.ts';
import { type DeploymentRecord, ENVIRONMENT_LINK, type Inputs, readRecord } from './record.ts';
import { deploymentFolder } from './store.ts';

export interface DeploymentStatus {
  folder: string;
  source: string;
  sourceId: string;
  version?: string;
  /** Files that we deployed and that are gone. */
  missing: string[];
  /** By content, so a checkout that only touches files changes nothing. Read when asked for. */
  readonly sourceState: 'same' | 'changed' | 'gone';
}

export function digestOfInputs({ root, paths, skip }: Inputs): string {
  return digest(JSON.stringify(digestsOf(listFiles(root, paths, { skip }).contents)));
}

export function deploymentStatus(name: string, host: Host): DeploymentStatus | undefined {
  const folder = deploymentFolder(host, name);
  const record = readRecord(folder);
  if (!record) return undefined;
  const { source, sourceId, version, entry, environment } = record;
  const python = environment ? [inEnvironment(ENVIRONMENT_LINK, 'python')] : [];
  const expected = new Set([entry, ...python, ...Object.keys(record.files)]);
  return {
    folder,
    source,
    sourceId,
    version,
    missing: [...expected].filter((path) => !existsSync(join(folder, path))),
    get sourceState(): DeploymentStatus['sourceState'] {
      return stateOfSource(record);
    },
  };
}

function stateOfSource({
  source,
  inputs,
  inputsDigest,
}: DeploymentRecord): 'same' | 'changed' | 'gone' {
  if (!existsSync(source)) return 'gone';
  return digestOfInputs(inputs) === inputsDigest ? 'same' : 'changed';
}
