import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadSettings, type Settings } from './settings.ts';

// Once built, this code is in dist/index.js, and config.json sits beside that folder.
const serverFolder = dirname(dirname(fileURLToPath(import.meta.url)));

/** Read once, at start-up, so that a broken config stops the server. */
export const settings: Settings = loadSettings(
  serverFolder,
  process.argv.slice(2),
  process.env,
  import.meta.project?.programs,
);
