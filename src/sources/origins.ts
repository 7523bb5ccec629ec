import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import type { Standing } from '../releases/packages/types.ts';
import type { Origin } from '../state/types.ts';
import { standingInGit } from './git.ts';
import { standingInRegistry } from './registry/source.ts';
import type { SourceRequest } from './types.ts';
import { standingAtUrl } from './url-file.ts';

/** A kind of source, other than a package, that has versions. */
interface OriginKind {
  matches: RegExp;
  standing(origin: Origin, context: Context): Promise<Standing>;
  /** What to resolve to get that version. */
  request(origin: Origin, version: string): Partial<SourceRequest>;
}

const ORIGINS: OriginKind[] = [
  {
    matches: /^registry:/,
    standing: standingInRegistry,
    request: ({ source, registry, link }, version) => ({
      source: `${source}@${version}`,
      version,
      registry,
      link,
    }),
  },
  {
    matches: /^git\+/,
    standing: standingInGit,
    request: ({ source }, version) => ({ source, version }),
  },
  {
    matches: /^https?:/,
    standing: standingAtUrl,
    request: ({ source, link }, version) => ({ source, version, link }),
  },
];

export function kindOf({ source }: Origin): OriginKind {
  const kind = ORIGINS.find(({ matches }) => matches.test(source));
  if (kind) return kind;
  throw new CodedError('no-versions', `There is no telling which versions ${source} has.`, {
    hint: 'Register the one that you want.',
  });
}
