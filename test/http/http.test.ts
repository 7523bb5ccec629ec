import { describe, expect, test } from 'vitest';
import { call, HTTP_TEMPLATES } from '../support/http-server.ts';
import { APP, guardCases, settingCases } from './guard-cases.ts';
import { limitCases, shutdownCases } from './limit-cases.ts';
import { loadCases } from './load-cases.ts';
import { protocolCases } from './protocol-cases.ts';
import { HIERARCHY, resourceScopeCases, toolScopeCases } from './scope-cases.ts';
import { sessionCases } from './session-cases.ts';
import { useHttpProject } from './support.ts';

describe.each(HTTP_TEMPLATES)('%s', (template) => {
  const env = {
    MCP_ALLOWED_HOSTS: 'MCP.example.com:443, [fd00::1]',
    MCP_ALLOWED_ORIGINS: `${APP}/`,
  };
  const setup = useHttpProject({ template }, env);

  describe('protocol', () => protocolCases(setup));
  describe('guards', () => guardCases(setup));
  describe('limits', () => limitCases(setup));
  describe('load', () => loadCases(setup));
  describe('sessions', () => sessionCases(setup));
  describe('scopes of the key', () => {
    const holding = (MCP_API_KEY_SCOPES: string) =>
      setup.start({ MCP_API_KEY_SCOPES, MCP_SCOPE_HIERARCHY: HIERARCHY });
    toolScopeCases(holding);
    if (template === 'http') resourceScopeCases(holding, 'undefined');

    test('are all for *, and the log names any that it lacks', async () => {
      const server = await holding('*');
      expect((await server.send(call('fixture_scoped'))).status).toBe(200);
      expect(server.log.join()).not.toContain('key_lacks_scopes');
      expect(setup.server.log[1]).toMatch(/key_lacks_scopes.*orders:write/);
    });
  });
  describe('shutdown', () => shutdownCases(setup));
  // No engine takes part in these.
  if (template === 'raw-http') describe('settings', () => settingCases(setup));
});
