import { existsSync } from 'node:fs';
import { evidenceOf, type Support, supportOf } from '../../agents/describe.ts';
import { detailsOf } from '../../agents/details.ts';
import { detectAgents } from '../../agents/detect.ts';
import { locationsIn, scopesOf } from '../../agents/locations.ts';
import { AGENTS, findAgent, findAgents } from '../../agents/registry.ts';
import type { Agent } from '../../agents/types.ts';
import type { Host } from '../../core/host.ts';
import { printable } from '../../core/printable.ts';
import { SCOPES, type Scope } from '../../core/server.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { defineSelection, type SelectionFlags } from '../install-flags.ts';
import { shortPath } from '../short-path.ts';
import { marks, style } from '../style.ts';
import { table } from '../table.ts';

interface Row extends Support, Pick<Agent, 'id' | 'name' | 'evidence' | 'version'> {
  detected: boolean;
  files: { scope: Scope; path: string; exists: boolean }[];
  movedBy: string[];
}

export const command: CliCommand<SelectionFlags> = {
  define: defineSelection,
  examples: ['mcp-install agents', 'mcp-install agents -a codex,zed', 'mcp-install agents --json'],

  async run({ flags, context: { host } }): Promise<Outcome> {
    const detected = detectAgents(host);
    const rows = (flags.agent ? findAgents(flags.agent) : AGENTS)
      .filter((agent) => !flags.scope || scopesOf(agent).includes(flags.scope))
      .map((agent) => rowOf(agent, detected.includes(agent), flags.scope, host))
      .sort((a, b) => Number(b.detected) - Number(a.detected));
    const detailed = flags.agent ? rows : [];
    return {
      data: { agents: rows },
      text: () => [report(rows, host), ...detailed.map(({ id }) => details(id, host))].join('\n\n'),
    };
  },
};

function rowOf(agent: Agent, detected: boolean, only: Scope | undefined, host: Host): Row {
  const { id, name, evidence, version, movedBy = [] } = agent;
  const files = (only ? [only] : SCOPES).flatMap((scope) => {
    const paths = new Set(locationsIn(agent, scope, host).map(({ file }) => file.path));
    return [...paths].map((path) => ({ scope, path, exists: existsSync(path) }));
  });
  return { id, name, detected, evidence, version, files, movedBy, ...supportOf(agent) };
}

function report(rows: Row[], host: Host): string {
  const none = style.dim('-');
  const label = ({ id, detected }: Row): string => (detected ? `${marks.done} ${id}` : `  ${id}`);
  const supports = rows.map((row) => [
    label(row),
    row.scopes.join(' '),
    row.transports.join(' '),
    [row.timeout && 'call', row.startupTimeout && 'start'].filter(Boolean).join(' ') || none,
    row.references[0] ?? none,
    evidenceOf(row),
  ]);
  const files = rows.map((row) => [
    label(row),
    [...new Set(row.files.map(({ path }) => path))]
      .map((path) => (existsSync(path) ? String : style.dim)(printable(shortPath(path, host))))
      .join(', '),
  ]);
  const found = rows.filter((row) => row.detected).length;
  return [
    table(['  Agent', 'Scopes', 'Transports', 'Timeouts', 'References', 'Evidence'], supports),
    table(['  Agent', 'Files'], files),
    `${marks.done} marks those detected on this machine: ${found} of ${rows.length}.`,
  ].join('\n\n');
}

function details(id: string, host: Host): string {
  const agent = findAgent(id);
  const rows = detailsOf(agent, host, (path) => printable(shortPath(path, host)));
  return table([agent.name, ''], rows);
}
