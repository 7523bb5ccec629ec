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
/** Most agents give one verdict for the folder, whatever the server's name. */
type Verdicts = Verdict | ((name: string) => Verdict);

interface TrustRule {
  /** `file` is the agent's user file. */
  read: (file: ConfigFile, host: Host) => Promise<Verdicts>;
  /** In a folder that the user refused, it starts no user-scope server either. */
  stopsAll?: boolean;
  command: string;
}

const RULES: Record<string, TrustRule> = {
  codex: { read: codexTrusts, command: 'codex' },
  gemini: { read: geminiTrusts, command: 'gemini', stopsAll: true },
  copilot: { read: copilotTrusts, command: 'copilot' },
  qwen: { read: qwenApproves, command: 'qwen' },
};

/** Gives the finding for a server that its agent would not start in the working folder. */
export type Distrust = (location: Location, name: string) => Finding | undefined;

export async function readDistrust(agents: Agent[], host: Host): Promise<Distrust> {
  const read = new Map<Agent, Verdicts>();
  for (const agent of new Set(agents)) {
    read.set(agent, await RULES[agent.id]?.read(locate(agent, 'user', host).file, host));
  }
  return ({ agent, scope, root = host.cwd }, name) => {
    const rule = RULES[agent.id];
    const verdicts = read.get(agent);
    const verdict = typeof verdicts === 'function' ? verdicts(name) : verdicts;
    if (!rule || verdict) return undefined;
    if (scope === 'user' && !(rule.stopsAll && verdict === false)) return undefined;
    const message = `${agent.name} will not start it in ${root} until you give your trust there.`;
    const hint =
      verdict === undefined
        ? `Run ${rule.command} in that folder, and agree when it asks.`
        : `${agent.name} has your refusal on record: change that in its settings if you now trust the folder.`;
    return warningFinding('folder-untrusted', message, hint);
  };
}

/** Qwen Code asks again once an entry changes, which this does not foresee. */
async function qwenApproves(file: ConfigFile, host: Host): Promise<Verdicts> {
  const root = projectRoot(host);
  const key = host.platform === 'win32' ? root.toLowerCase() : root;
  const approvals = await valueAt(beside(file, 'mcpApprovals.json'), [key]);
  return (name) => {
    const approval = isObject(approvals) && approvals[name];
    return isObject(approval) ? approval.status === 'approved' : undefined;
  };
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
