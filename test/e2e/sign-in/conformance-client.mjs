// What the conformance suite runs: a user who signs in to URL, then calls its first tool.
import { spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const url = process.argv.at(-1);
const DOCUMENT = { client_id: 'https://conformance-test.local/client-metadata.json' };
const { client_id, client_secret } =
  process.env.MCP_CONFORMANCE_SCENARIO === 'auth/basic-cimd'
    ? DOCUMENT
    : JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const env = {
  ...process.env,
  HOME: mkdtempSync(join(tmpdir(), 'home-')),
  MCP_CLIENT_SECRET: client_secret,
};

function run(...args) {
  const { stdout } = spawnSync('mcp-install', [...args, '--json'], { env, encoding: 'utf8' });
  console.log(stdout);
  return JSON.parse(stdout);
}

const login = (...more) =>
  run('login', url, '--store', 'file', ...(client_id ? ['--client-id', client_id] : []), ...more);

// One scenario changes its provider in the middle of the first sign-in.
const first = login();
const { signIn } = first.error?.code === 'token-refused' ? login() : first;
if (signIn) {
  const call = () => run('call', url, signIn.tools[0]);
  const scopes = /--scopes '(.+)'/.exec(JSON.stringify(call()))?.[1];
  if (scopes && login('--scopes', scopes).ok) call();
}
