import { existsSync, readdirSync } from 'node:fs';
import type { Format } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { SCOPES, type Scope } from '../core/server.ts';
import { foldersOf, pathsOf } from './folders.ts';
import { projectKey, projectRoot } from './project-root.ts';
import { findAgent } from './registry.ts';
import type { Agent, Location } from './types.ts';

/** When a name is in two scopes, the scope listed first wins. */
const PRECEDENCE: readonly Scope[] = ['local', 'project', 'user'];

export function scopesOf(agent: Agent): Scope[] {
  const has = { user: true, project: agent.projectFiles, local: agent.local };
  return SCOPES.filter((scope) => has[scope]);
}

/** Where a new entry goes. `configFile` stands in for the agent's own file. Throws `no-scope`. */
export function locate(agent: Agent, scope: Scope, host: Host, configFile?: string): Location {
  const [location] = locationsIn(agent, scope, host);
  if (location && configFile) {
    const path = pathsOf(host).resolve(host.cwd, configFile);
    return { ...location, file: { path, format: formatOf(path) ?? agent.format }, isChosen: true };
  }
  if (location) return location;
  if (scopesOf(agent).includes(scope)) {
    throw new CodedError(
      'no-scope',
      `In this folder, ${agent.name}'s project file is its user file.`,
      {
        hint: 'Run this inside a project, or use --scope user.',
      },
    );
  }
  throw new CodedError('no-scope', `${agent.name} has no ${scope} scope.`, {
    hint: `Use --scope ${scopesOf(agent).join(' or ')} for it.`,
  });
}

/** Every map that the agent loads from its own files, the winning scope first. */
export function locationsOf(agent: Agent, host: Host): Location[] {
  return PRECEDENCE.flatMap((scope) => locationsIn(agent, scope, host));
}

/**
 * The maps that the agent loads in one scope: none if it lacks the scope. The first is where a new
 * entry goes, and its file may not exist yet. An entry found in a later one is updated there.
 */
export function locationsIn(agent: Agent, scope: Scope, host: Host): Location[] {
  if (!scopesOf(agent).includes(scope)) return [];
  const root = scope === 'user' ? undefined : projectRoot(host);
  const section = scope === 'local' ? projectSection(agent, host) : undefined;
  const files =
    root && !section ? filesInProject(agent, scope, root, host) : userFiles(agent, host);
  const key = [...(section ?? []), ...(agent.outerKey ? [agent.outerKey] : []), agent.key];
  const keys = agent.innerKey ? [key, [...key, agent.innerKey]] : [key];
  return files.flatMap((path) =>
    keys.map((key) => ({ agent, scope, file: { path, format: agent.format }, key, root })),
  );
}

/** Other agents' maps that this one loads too. Each location names the agent that owns it. */
export function borrowedLocations(agent: Agent, host: Host): Location[] {
  return (agent.alsoReads ?? []).flatMap(([id, scope]) => locationsIn(findAgent(id), scope, host));
}

/** A plan asks for a location's id several times for each server. */
const mapIds = new WeakMap<Location, string>();

/** Equal for two locations that are one map, as `.mcp.json` is for Claude Code and Copilot. */
export function mapId(location: Location): string {
  const id = mapIds.get(location) ?? JSON.stringify([location.file.path, location.key]);
  mapIds.set(location, id);
  return id;
}

/** The part of the user file that is about the current project, for an agent that keeps one. */
export function projectSection({ local }: Agent, host: Host): string[] | undefined {
  return local && 'section' in local ? [local.section, projectKey(host)] : undefined;
}

function userFiles(agent: Agent, host: Host): string[] {
  const candidates = agent.userFiles(foldersOf(host));
  // With no file yet, the folder tells which edition of the agent is installed.
  const newFile = candidates.find((file) => existsSync(pathsOf(host).dirname(file)));
  return loadedFiles(agent, candidates, newFile);
}

function filesInProject(agent: Agent, scope: Scope, root: string, host: Host): string[] {
  const { join } = pathsOf(host);
  if (scope === 'local' && agent.local && 'file' in agent.local) {
    return [join(root, agent.local.file)];
  }
  const candidates = (agent.projectFiles ?? []).map((file) => join(root, file));
  const folder = agent.projectFolder && join(root, agent.projectFolder);
  const others = (folder && existsSync(folder) ? readdirSync(folder).sort() : [])
    .filter((file) => formatOf(file) === agent.format)
    .map((file) => join(folder ?? root, file));
  const ownUserFiles = agent.userFiles(foldersOf(host));
  const files = new Set([...loadedFiles(agent, candidates), ...others]);
  return [...files].filter((file) => !ownUserFiles.includes(file));
}

function loadedFiles(agent: Agent, candidates: string[], newFile?: string): string[] {
  const present = candidates.filter(existsSync);
  if (present.length === 0) return newFile ? [newFile] : candidates.slice(0, 1);
  return agent.loadsAll ? present : present.slice(0, 1);
}

function formatOf(path: string): Format | undefined {
  if (/\.jsonc?$/i.test(path)) return 'json';
  if (/\.ya?ml$/i.test(path)) return 'yaml';
  return /\.toml$/i.test(path) ? 'toml' : undefined;
}
