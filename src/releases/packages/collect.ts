import { statSync } from 'node:fs';
import type { Context } from '../../core/host.ts';
import { sum } from '../../core/objects.ts';
import type { Collected } from '../collect.ts';
import { packageFingerprint } from '../fingerprint.ts';
import { checkSize } from '../list-files.ts';
import { OWN_CODE } from '../python/paths.ts';
import type { Package, Recipe, Release } from '../types.ts';
import { earlierRelease } from './earlier.ts';
import type { Places } from './types.ts';

/** A database that is published in a package is there to be read, until the server writes it. */
const ASSETS = ['node_modules', OWN_CODE];

/** Installs a package with its dependencies, or finds that version among the releases that are kept. */
export async function collectPackage(
  { inputs, package: given }: Recipe,
  before: Release | undefined,
  places: Places,
  context: Context,
): Promise<Collected> {
  const wanted = given as Package;
  const fingerprint = packageFingerprint(wanted);
  const common = { seeds: new Map(), built: [], assets: ASSETS, inputs };
  const earlier =
    before && !wanted.afresh
      ? earlierRelease(places.store, (it) => it.fingerprint === fingerprint && fitsDate(it, wanted))
      : undefined;
  if (earlier) {
    const { release, ...listing } = earlier;
    return { ...listing, ...common, fingerprint, records: release.files, package: release.package };
  }

  const { registry, name, version, file, asOf, afresh } = wanted;
  const isRepair =
    !afresh && !file && before?.version === version && before?.package?.asOf === asOf;
  const dated = asOf ? ', with the dependencies of its release date' : '';
  context.onProgress?.(`Installing ${[name, version].filter(Boolean).join(' ')}${dated}`);
  const install =
    registry === 'npm'
      ? (await import('./npm.ts')).installFromNpm
      : (await import('./pypi.ts')).installFromPypi;
  const lockedIn = before && isRepair ? places.store.live : undefined;
  const installed = await install(wanted, { ...places, lockedIn }, context);
  const sizes = [...installed.contents.values()].map((it) => statSync(it).size);
  checkSize(name, sizes.length, sum(sizes));
  const exact = { ...wanted, version: installed.version, afresh: undefined };
  return { ...installed, ...common, fingerprint: packageFingerprint(exact), package: exact };
}

/** Whatever dependencies it had then were verified, unless others are asked for now. */
function fitsDate(release: Release, { asOf }: Package): boolean {
  return asOf === undefined || release.package?.asOf === asOf;
}
