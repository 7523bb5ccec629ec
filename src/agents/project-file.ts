import { dirname } from 'node:path';
import type { Host } from '../core/host.ts';
import { pathWithin } from '../core/paths.ts';
import { findUpward } from '../core/project.ts';
import { locationsIn } from './locations.ts';
import { AGENTS } from './registry.ts';
import type { Location } from './types.ts';

/** One location is asked about for each of its servers. */
const ANSWERS = new WeakMap<Location, boolean>();

/** Whether the file lies in a project, where it may be committed or come from a stranger. */
export function mayBeCommitted(location: Location, host: Host): boolean {
  const answer = ANSWERS.get(location) ?? liesInProject(location, host);
  ANSWERS.set(location, answer);
  return answer;
}

function isProjectFile({ scope, agent }: Location): boolean {
  return scope === 'project' || (scope === 'local' && 'file' in (agent.local ?? {}));
}

function liesInProject(location: Location, host: Host): boolean {
  const { agent, scope, file } = location;
  if (isProjectFile(location)) return true;
  const isFile = (other: Location): boolean => other.file.path === file.path;
  if (locationsIn(agent, scope, host).some(isFile)) return false;
  // What is left came from --config-file. A home kept in git is no project.
  const checkout = findUpward(dirname(file.path), '.git');
  if (checkout && pathWithin(checkout, host.home) === undefined) return true;
  const there = { ...host, cwd: dirname(file.path) };
  return [host, there].some((from) =>
    AGENTS.some((other) => locationsIn(other, 'project', from).some(isFile)),
  );
}
