import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { detectAgents } from '../agents/detect.ts';
import type { Host } from '../core/host.ts';
import type { Launch } from '../core/server.ts';
import { launchHere } from '../doctor/references.ts';
import * as library from '../index.ts';
import { deploymentFolder, deploymentOf } from '../releases/layout.ts';
import { resolveSource } from '../sources/resolve.ts';

export const USAGE_LOG_VARIABLE = 'MCP_USAGE_LOG';

export interface Extension {
  /** It changes with each version, so the server is known by the extension's id. */
  folder: string;
  publisher: string;
  name: string;
  host: Host;
}

export interface Preferences {
  /** Finds Node, or throws. Absent for a Python server. */
  node?: () => string;
  /** The user named that Node, so the entries must have it and no other. */
  isNodeChosen?: boolean;
  /** For a `cli` server. Empty leaves the choice to its `config.json`. */
  usageLog?: string;
}

export interface Presence {
  /** The agents that have the server, switched on and off. */
  on: string[];
  off: string[];
  /** The deployed copy is missing, incomplete or of another version; or no agent can start it. */
  stale: boolean;
  /** As the agents' entries have them. */
  command?: string;
  usageLog: string;
  deployment?: { folder: string; version?: string };
}

/** The server inside an extension, on this machine. Entries that others made are left alone. */
export class Installation {
  private readonly server: {
    name: string;
    source: string;
    sourceId: string;
    scope: 'user';
    host: Host;
  };

  constructor({ folder, publisher, name, host }: Extension) {
    const [source, sourceId] = [join(folder, 'server'), `extension ${publisher}.${name}`];
    // The editor's working folder is nobody's project.
    this.server = { name, source, sourceId, scope: 'user', host: { ...host, cwd: host.home } };
  }

  get host(): Host {
    return this.server.host;
  }

  async presence(): Promise<Presence> {
    const { entries, reasons, needsSetup, deployment } = await library.status(this.server);
    const { name, host } = this.server;
    const ours = reasons.includes('other-project')
      ? []
      : entries.filter((entry) => deploymentOf(entry, host) === deploymentFolder(host, name));
    const agentsWhere = (enabled: boolean): string[] =>
      ours.filter((entry) => entry.enabled === enabled).map(({ agent }) => agent);
    const first = ours.find(({ enabled }) => enabled);
    const command = first?.transport === 'stdio' ? first.command : undefined;
    return {
      on: agentsWhere(true),
      off: agentsWhere(false),
      stale: needsSetup || ours.length === 0 || (command !== undefined && !existsSync(command)),
      command,
      usageLog: (first?.transport === 'stdio' && first.env[USAGE_LOG_VARIABLE]) || '',
      deployment,
    };
  }

  /** An upgrade goes only to the agents that have the server: the user may have removed it elsewhere. */
  async setUpIfNeeded(presence: Presence, preferences: () => Preferences): Promise<void> {
    const { on, stale, command, usageLog } = presence;
    const wanted = preferences();
    const otherNode = wanted.isNodeChosen && wanted.node?.() !== command;
    if (stale || otherNode || usageLog !== (wanted.usageLog ?? usageLog))
      await this.register(on, wanted, usageLog);
  }

  async enable(preferences: () => Preferences): Promise<void> {
    const { off, usageLog } = await this.presence();
    if (off.length > 0) await library.enable({ ...this.server, agents: off });
    await this.register([], preferences(), usageLog);
  }

  async disable(): Promise<void> {
    const { on } = await this.presence();
    if (on.length > 0) await library.disable({ ...this.server, agents: on });
  }

  async uninstall(): Promise<void> {
    const { on, off } = await this.presence();
    const agents = [...on, ...off];
    if (agents.length > 0) await library.remove({ ...this.server, agents });
  }

  /** How to start the deployed copy, with none of the editor's own variables in it. */
  async launch(node: string | undefined): Promise<Launch | undefined> {
    const [server] = await resolveSource({ ...this.server, node }, { host: this.host });
    return server && launchHere(server.spec, { ...this.host, env: {} });
  }

  private async register(
    chosen: string[],
    { node, usageLog = '' }: Preferences,
    present: string,
  ): Promise<void> {
    // VS Code is offered the server directly, and would list it twice.
    const detected = detectAgents(this.host).flatMap(({ id }) => (id === 'vscode' ? [] : [id]));
    const agents = [chosen, detected].find((ids) => ids.length > 0) ?? ['claude-code'];
    const env = usageLog === present && !usageLog ? undefined : { [USAGE_LOG_VARIABLE]: usageLog };
    await library.register({ ...this.server, agents, node: node?.(), env });
  }
}
