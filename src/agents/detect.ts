import { existsSync } from 'node:fs';
import type { Host } from '../core/host.ts';
import { findProgram } from '../system/programs.ts';
import { foldersOf, pathsOf } from './folders.ts';
import { AGENTS } from './registry.ts';
import type { Agent } from './types.ts';

/** The agents that seem to be installed: their settings exist, or their program is on PATH. */
export function detectAgents(given: Host): Agent[] {
  // Each read of the real environment is a native call, and there are many to come.
  const host = { ...given, env: { ...given.env } };
  const folders = foldersOf(host);
  return AGENTS.filter((agent) => {
    const markers = agent.markers?.(folders) ?? agent.userFiles(folders).map(pathsOf(host).dirname);
    return markers.some(existsSync) || agent.programs?.some((name) => findProgram(name, host));
  });
}
