import { readdirSync, statSync } from 'node:fs';
import type { ServerSpec } from '../../src/core/server.ts';
import { showValue } from '../../src/core/values.ts';
import type { RegisterRequest } from '../../src/install/incoming.ts';
import { registerServer } from '../../src/install/register.ts';
import { undoLast } from '../../src/install/undo.ts';
import { resolveSource } from '../../src/sources/resolve.ts';
import type { SourceRequest } from '../../src/sources/types.ts';
import type { Sandbox } from '../support/sandbox.ts';

export const LIVE = '~/.claude/mcp-servers';

export function writeAll(sandbox: Sandbox, folder: string, files: Record<string, string | object>) {
  for (const [path, content] of Object.entries(files)) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    sandbox.write(`${folder}/${path}`, text);
  }
}

/** A project of several files, which prints the version of each and so shows any mixture. */
export function writeProject(sandbox: Sandbox, version: string, folder = 'demo') {
  writeAll(sandbox, folder, {
    'package.json': { name: 'demo', version, bin: 'main.js', dependencies: { dep: '*' } },
    'main.js': `console.log('${version}', require('./lib/part.js'), require('dep'))`,
    'lib/part.js': `module.exports = '${version}'`,
    'node_modules/dep/package.json': { name: 'dep', version },
    'node_modules/dep/index.js': `module.exports = '${version}'`,
  });
}

export async function resolveOne(sandbox: Sandbox, request: Partial<SourceRequest>) {
  const servers = await resolveSource({ scope: 'user', ...request }, { host: sandbox.host });
  if (servers.length !== 1) throw new Error(`${servers.length} servers`);
  return servers[0]!;
}

export function wordsOf(spec: ServerSpec) {
  if (spec.transport !== 'stdio') throw new Error('Not a program.');
  return [spec.command, ...spec.args].map(showValue);
}

/** What the entry prints when it is started, by default from elsewhere and with no PATH. */
export async function outputOf(sandbox: Sandbox, spec: ServerSpec, cwd?: string) {
  const [command, ...args] = wordsOf(spec);
  const place = cwd ? { cwd: sandbox.at(cwd) } : { cwd: sandbox.root, env: { PATH: '' } };
  const { stdout, stderr, exitCode } = await sandbox.run(command!, args, place);
  return exitCode === 0 ? stdout : `exit ${exitCode}: ${stderr}`;
}

/** Registers a source for Claude Code, unverified. Rejects if that fails. */
export async function deploy(sandbox: Sandbox, given: RegisterRequest | string) {
  const request = typeof given === 'string' ? { source: given } : given;
  const server = await resolveOne(sandbox, request);
  const options = { agents: ['claude-code'], verify: false, ...request };
  const { failure, deployments, notes } = await registerServer(options, { host: sandbox.host });
  if (failure) throw failure;
  const output = (cwd?: string) => outputOf(sandbox, server.spec, cwd);
  return { ...server, action: deployments[0]?.action, notes, output };
}

export const undo = (sandbox: Sandbox, dryRun = false) =>
  undoLast({ dryRun }, { host: sandbox.host });

/** A file's inode and bytes. */
export function identityOf(sandbox: Sandbox, file: string) {
  return `${statSync(sandbox.at(file)).ino} ${sandbox.read(file)}`;
}

export function filesIn(sandbox: Sandbox, folder: string) {
  if (!sandbox.exists(folder)) return [];
  return readdirSync(sandbox.at(folder), { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => `${entry.parentPath}/${entry.name}`.slice(sandbox.at(folder).length + 1))
    .sort();
}
