import { join } from 'node:path';
import { digestOfFile, linkRecord } from './digest.ts';
import { ENVIRONMENT_LINK } from './layout.ts';
import type { FileRecord, Release } from './types.ts';

interface Format1 extends Omit<Release, 'files'> {
  files: Record<string, string>;
  environment?: string;
}

/** It keeps `format: 1` until `migrateFolder` has brought the folder itself up to date. */
export function fromFormat1({ files, environment, ...rest }: Format1, folder: string): Release {
  const digests = [
    ...Object.entries(files),
    ...rest.formerEntries.map((path) => [path, digestOfFile(join(folder, path)) ?? ''] as const),
  ];
  const records: [string, FileRecord][] = digests.map(([path, digest]) => [path, { digest }]);
  if (environment) records.push([ENVIRONMENT_LINK, linkRecord(environment)]);
  const none = { folders: [], overridden: [], seeds: {}, built: [] };
  return {
    ...rest,
    ...none,
    hasCodeInEnvironment: Boolean(environment),
    files: Object.fromEntries(records),
  };
}
