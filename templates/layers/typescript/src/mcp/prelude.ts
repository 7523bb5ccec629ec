// Node runs installed packages before any line of the bundle that imports them. A server that has
// some therefore imports this first, as dist/prelude.js, to set up what they should find.

import './safety-net.ts';
import './environment.ts';
import { type Addon, type Native, readRecord } from './build-record.ts';
import { path } from './builtins.ts';
import { guardChildren } from './children.ts';
import { ConfigError } from './errors.ts';
import { findPackage } from './find-package.mjs';
import { isVerifying } from './settings.ts';

// There is no record in an npm package, whose dependencies are installed where it runs.
const native = readRecord()?.native;
if (native) checkNative(native);

guardChildren();
const { write } = process.stdout;
const onRejection = process.listeners('unhandledRejection').at(-1);
process.stdout.write = process.stderr.write.bind(process.stderr);

/** The bundle calls this once the packages have loaded, and then sets up its own guards. */
export function handOver(): void {
  process.stdout.write = write;
  if (onRejection) process.off('unhandledRejection', onRejection);
}

/** Many packages load their addon at first use. Better to fail now than in the middle of a call. */
function checkNative({ platform, arch, addons, programs }: Native): void {
  const [built, here] = [`${platform}-${arch}`, `${process.platform}-${process.arch}`];
  const isInDoubt = (addon: Addon): boolean => addon.tiedToNode || built !== here || isVerifying();
  const broken = addons.find((addon) => isInDoubt(addon) && !addon.files.some(loads));
  const name = broken?.name ?? (built === here ? undefined : programs[0]);
  if (!name) return;
  if (broken?.files.length === 0) {
    throw new ConfigError(
      `${name} was installed without compiling its native addon. Let your package manager run its install script (npm rebuild ${name}, or pnpm approve-builds), then build again.`,
    );
  }
  const target = built === here ? 'another version of Node or of the system' : built;
  throw new ConfigError(
    `${name} was compiled for ${target}, and does not load in Node ${process.versions.node} on ${here}. Run the server with the Node that installed it, or get a build for this one: in its project, run npm rebuild with this Node, then register or pack it again.`,
  );
}

function loads({ via, file }: Addon['files'][number]): boolean {
  const folder = via.reduce<string | undefined>(
    (from, name) => from && findPackage(name, from),
    import.meta.dirname,
  );
  if (!folder) return false;
  try {
    process.getBuiltinModule('node:module').createRequire(import.meta.url)(path.join(folder, file));
    return true;
  } catch {
    return false;
  }
}
