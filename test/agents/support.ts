import { expect } from 'vitest';
import { encodeEntry } from '../../src/agents/encode.ts';
import { locate } from '../../src/agents/locations.ts';
import { findAgent } from '../../src/agents/registry.ts';
import type { Scope, ServerSpec } from '../../src/core/server.ts';
import { URL } from './rows.ts';

/** Hosts whose folders do not exist. */
export const LINUX = { home: '/no/home', cwd: '/no/work', env: {}, platform: 'linux' };
export const MAC = { ...LINUX, platform: 'darwin' };
export const WINDOWS = { home: 'Q:\\No\\Home', cwd: 'Q:\\No\\Work', env: {}, platform: 'win32' };

export const TOKEN = [{ variable: 'TOKEN' }];

export const stdio = (more = {}): ServerSpec => ({
  transport: 'stdio',
  command: 'node',
  args: ['a.js'],
  env: {},
  ...more,
});
export const http = (more = {}): ServerSpec => ({
  transport: 'http',
  url: URL,
  headers: {},
  ...more,
});

export function encode(
  id: string,
  spec: ServerSpec,
  { existing = undefined as any, host = LINUX as any, scope = 'user' as Scope } = {},
) {
  return encodeEntry(locate(findAgent(id), scope, host), 'demo', spec, host, existing);
}

export const refusal = (code: string) =>
  expect.objectContaining({ code, hint: expect.stringMatching(/\w/) });
