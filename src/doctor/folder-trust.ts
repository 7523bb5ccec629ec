import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { locate } from '../agents/locations.ts';
import { projectKey, projectRoot } from '../agents/project-root.ts';
import type { Agent, Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import { isObject } from '../config/tree.ts';
import type { ConfigFile, Json } from '../config/types.ts';
import { ignoreExpected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { itemsOf } from '../core/objects.ts';
import { pathWithin } from '../core/paths.ts';
import { type Finding, warningFinding } from '../probe/findings.ts';

/** `undefined` where the user has not been asked yet. */
type Verdict = boolean | undefined;

interface TrustRule {
  /** `file` is the agent's user file. */
  read: (file: ConfigFile, host: Host) => Promise<Verdict>;
  /** In a folder that the user refused, it starts no user-scope server either. */
  stopsAll?: boolean;
  command: string;
}

const RULES: Record<string, TrustRule> = {
  codex: { read: codexTrusts, command: 'codex' },
  gemini: { read: geminiTrusts, command: 'gemini', stopsAll: true },
  copilot: { read: copilotTrusts, command: 'copilot' },
};

/** The locations whose servers their agent would not start in the working folder, and why. */
export async function untrustedLocations(
  locations: Location[],
  host: Host,
): Promise<Map<Location, Finding>> {
  const found = new Map<Location, Finding>();
  const verdicts = new Map<Agent, Verdict>();
  for (const location of new Set(locations)) {
    const { agent, scope } = location;
    const rule = RULES[agent.id];
    if (!rule || (scope === 'user' && !rule.stopsAll)) continue;
    if (!verdicts.has(agent)) {
      verdicts.set(agent, await rule.read(locate(agent, 'user', host).file, host));
    }
    const verdict = verdicts.get(agent);
    if (verdict || (scope === 'user' && verdict === undefined)) continue;
    const message = `${agent.name} does not trust ${projectRoot(host)}, so it will not start the server there.`;
    const hint =
      verdict === undefined
        ? `Run ${rule.command} in that folder, and trust it when asked.`
        : `It is marked as untrusted in ${agent.name}'s settings: change that there if you now trust it.`;
    found.set(location, warningFinding('folder-untrusted', message, hint));
  }
  return found;
}

async function codexTrusts(file: ConfigFile, host: Host): Promise<Verdict> {
  const projects = await valueAt(file, ['projects']);
  const [level] = [projectRoot(host), projectKey(host)].flatMap((folder) => {
    const project = isObject(projects) && (projects[folder] ?? projects[real(folder)]);
    return (isObject(project) && project.trust_level) || [];
  });
  return level === undefined ? undefined : level === 'trusted';
}

async function geminiTrusts(file: ConfigFile, host: Host): Promise<Verdict> {
  const forced = host.env.GEMINI_CLI_TRUST_WORKSPACE;
  if (forced === 'true' || forced === 'false') return forced === 'true';
  if ((await valueAt(file, ['security', 'folderTrust', 'enabled'])) === false) return true;
  const rules = await valueAt(beside(file, 'trustedFolders.json'), []);
  const [nearest] = Object.entries(isObject(rules) ? rules : {})
    .filter(([folder, level]) => holds(level === 'TRUST_PARENT' ? dirname(folder) : folder, host))
    .sort(([one], [other]) => other.length - one.length);
  return nearest && nearest[1] !== 'DO_NOT_TRUST';
}

async function copilotTrusts(file: ConfigFile, host: Host): Promise<Verdict> {
  const folders = itemsOf(await valueAt(beside(file, 'config.json'), ['trustedFolders']));
  return folders.some((folder) => holds(String(folder), host)) || undefined;
}

async function valueAt(file: ConfigFile, path: string[]): Promise<Json | undefined> {
  return (await readConfig(file, [path]).catch(ignoreExpected))?.get(path);
}

function beside({ path }: ConfigFile, name: string): ConfigFile {
  return { path: join(dirname(path), name), format: 'json' };
}

function holds(folder: string, { cwd }: Host): boolean {
  return pathWithin(real(folder), real(cwd)) !== undefined;
}

function real(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}
