import { filterPlace } from '../agents/tool-filter.ts';
import type { Location } from '../agents/types.ts';
import { hasAuthorization, type ServerSpec, secretKeysOf } from '../core/server.ts';

/** Something asked of an entry that its agent cannot do. */
export interface Reason {
  id: string;
  /** It follows "runs through the launcher". */
  what: string;
  /** It holds for some agents and not for others. */
  dependsOnAgent?: true;
  applies(spec: ServerSpec, location: Location, name: string): boolean;
}

const REASONS: Reason[] = [
  { id: 'secret', what: 'to give it its secret', applies: (spec) => secretKeysOf(spec).length > 0 },
  {
    id: 'env-file',
    what: 'to read its env file',
    dependsOnAgent: true,
    applies: (spec, { agent }) =>
      'envFile' in spec && Boolean(spec.envFile) && !agent.dialect.envFile,
  },
  {
    id: 'transport',
    what: 'to reach its URL',
    dependsOnAgent: true,
    applies: ({ transport }, { agent }) => !agent.dialect[transport],
  },
  {
    id: 'sign-in',
    what: 'to share one sign-in',
    applies: (spec) =>
      spec.transport !== 'stdio' && Boolean(spec.signedIn) && !hasAuthorization(spec.headers),
  },
  {
    id: 'references',
    what: 'to fill in its variables',
    dependsOnAgent: true,
    applies: ({ expands }) => Boolean(expands),
  },
  { id: 'lazy', what: 'to start it late', applies: ({ lazy }) => Boolean(lazy) },
  { id: 'log', what: 'to keep a log', applies: ({ log }) => Boolean(log) },
  {
    id: 'tools',
    what: 'to hide tools',
    dependsOnAgent: true,
    applies: ({ tools }, location, name) => Boolean(tools && !filterPlace(location, name, tools)),
  },
];

/** Why this entry needs the launcher. With no reason, it is the agent's own. */
export function launcherReasons(location: Location, spec: ServerSpec, name: string): Reason[] {
  return REASONS.filter(({ applies }) => applies(spec, location, name));
}
