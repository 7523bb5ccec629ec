import { readFileSync } from 'node:fs';
import { CodedError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Context } from '../../core/host.ts';

const ADDON = /^(.*node_modules\/((?:@[^/]+\/)?[^/]+))\/.*\.node$/;
/** What an addon exports if it is tied to one version of Node's binary interface. */
const ENTRY_POINT = /node_register_module_v(\d+)/;
const NODE_API = /napi_(register_module_v|module_register)/;

/**
 * Refuses packages that were compiled for another Node than `node`. Verification would miss one
 * that loads its addon at first use. `contents` gives each deployed path's present file.
 */
export async function checkAddons(
  contents: Map<string, string>,
  node: string,
  context: Context,
): Promise<void> {
  const addons = [...contents].flatMap(([path, file]) => {
    const [, folder, name] = ADDON.exec(path) ?? [];
    if (!folder) return [];
    const text = readFileSync(file, 'latin1');
    return { folder, name, fitsAny: NODE_API.test(text), abi: ENTRY_POINT.exec(text)?.[1] };
  });
  // A package may bring a build for each of several versions.
  const tied = groupBy(addons, ({ folder }) => folder).filter(
    (builds) => builds.some(({ abi }) => abi) && !builds.some(({ fitsAny }) => fitsAny),
  );
  if (tied.length === 0) return;

  const { run } = await import('../../system/run.ts');
  const wanted = (
    await run([node, '-p', 'process.versions.modules'], context, { cwd: context.host.cwd })
  ).trim();
  const misfit = tied.find((builds) => !builds.some(({ abi }) => abi === wanted));
  if (!misfit) return;
  const message = `${misfit[0].name} was compiled for another version of Node than ${node}.`;
  throw new CodedError('wrong-node', message, {
    hint: 'Run this with the Node that installed it. Or run npm rebuild in its project with this Node, then register or pack it again.',
  });
}
