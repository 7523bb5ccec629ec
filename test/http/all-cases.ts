import { describe, expect, test } from 'vitest';
import { call } from '../support/http-server.ts';
import { APP, guardCases } from './guard-cases.ts';
import { limitCases, shutdownCases } from './limit-cases.ts';
import { loadCases } from './load-cases.ts';
import { protocolCases } from './protocol-cases.ts';
import { HIERARCHY, resourceScopeCases, toolScopeCases } from './scope-cases.ts';
import { sessionCases } from './session-cases.ts';
import type { Setup } from './support.ts';

/** What `setup.server` must have been started with. */
export const SITES = {
  MCP_ALLOWED_HOSTS: 'MCP.example.com:443, [fd00::1]',
  MCP_ALLOWED_ORIGINS: `${APP}/`,
};

/** Where the template has resources, `ledger` is a spelling of `ledger://all` that it serves. */
export function httpCases(setup: Setup, ledger?: string) {
  describe('protocol', () => protocolCases(setup));
  describe('guards', () => guardCases(setup));
  describe('limits', () => limitCases(setup));
  describe('load', () => loadCases(setup));
  describe('sessions', () => sessionCases(setup));
  describe('scopes of the key', () => {
    const holding = (MCP_API_KEY_SCOPES: string) =>
      setup.start({ MCP_API_KEY_SCOPES, MCP_SCOPE_HIERARCHY: HIERARCHY });
    toolScopeCases(holding);
    if (ledger) resourceScopeCases(holding, 'undefined', ledger);

    test('are all for *, and the log names any that it lacks', async () => {
      const server = await holding('*');
      expect((await server.send(call('fixture_scoped'))).status).toBe(200);
      expect(server.log.join()).not.toContain('key_lacks_scopes');
      expect(setup.server.log[1]).toMatch(/key_lacks_scopes.*orders:write/);
    });
  });
  describe('shutdown', () => shutdownCases(setup));
}
