import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { MANIFEST_FILE } from '../core/project.ts';
import { listOf } from '../core/text.ts';
import { isAsset } from './assets.ts';
import { listFiles } from './list-files.ts';

const OWN_CODE = /^src\/(?!mcp\/|\w+\/mcp_support\/).*(?<!\.test|\.spec)\.(ts|py)$/;
const COMMENT_OR_IMPORT = /^[ \t]*(\/\/|\/?\*|#|import |from ).*/gm;
const ASSET_CALL = /\b(?:assetPath|asset_path)\(\s*(['"])([^'"\n]+)\1/g;
const READS_FILES = /\b(readFile|readdir|createReadStream|read_text|read_bytes|iterdir|glob|open)/;
/** The first name in a quoted relative path. */
const QUOTED_PATH = /['"`](?:\.\.?\/)*(\w[\w.-]*)(?=['"`/])/g;
/** What is shipped anyway, or is there only to develop with. */
const KNOWN =
  /^(src|dist|node_modules|tests?|scripts|skill|coverage|(package|config|mcp-server)\.json|pyproject\.toml|README\.md)$/;

/**
 * Looks in a generated project's code for files that would be left behind. Verification would not
 * miss them, as it calls no tool. One that is asked for as an asset is an error, and any other a note.
 */
export function checkUnlistedAssets(root: string, assets: string[]): string[] {
  const isLeft = (path: string): boolean =>
    !isAsset(path, assets) &&
    !assets.some((asset) => isAsset(asset, [path])) &&
    existsSync(join(root, path));
  const mentioned = new Set<string>();
  for (const [path, file] of listFiles(root, ['src']).contents) {
    if (!OWN_CODE.test(path)) continue;
    const code = readFileSync(file, 'utf8').replace(COMMENT_OR_IMPORT, '');
    const asked = [...code.matchAll(ASSET_CALL)].map(([, , name = '']) => posix.join(name, '.'));
    const unlisted = asked.find((name) => name !== '.' && isLeft(name.replace(/\/$/, '')));
    if (unlisted) {
      throw new CodedError('bad-asset', `${path} reads ${unlisted}, which would not be shipped.`, {
        hint: `List it in ${MANIFEST_FILE}: "assets": ${JSON.stringify([...assets, unlisted])}`,
      });
    }
    for (const [, name = ''] of READS_FILES.test(code) ? code.matchAll(QUOTED_PATH) : []) {
      if (!KNOWN.test(name) && isLeft(name)) mentioned.add(name);
    }
  }
  if (mentioned.size === 0) return [];
  return [
    `Not shipped, though the code names them: ${listOf([...mentioned])}. List what the server reads under "assets" in ${MANIFEST_FILE}.`,
  ];
}
