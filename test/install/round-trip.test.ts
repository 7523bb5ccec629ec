import { describe, expect, it } from 'vitest';
import { CLAUDE, CODEX, CURSOR, KIRO, machine, ZED } from './support.ts';

const GOOSE = '~/.config/goose/config.yaml';
const CONTINUE = '~/.continue/config.yaml';

describe('disable, then enable, gives the same bytes', () => {
  const json =
    '{\r\n\t"mcpServers": {\r\n\t\t// about demo\r\n\t\t"demo": {"command": "x"%}, // too\r\n\r\n\t\t"last": {"command": "y"}\r\n\t}\r\n}';
  it.each([
    [CURSOR, json.replace('%', '')],
    [KIRO, json.replace('%', ', "disabled": false')],
    [KIRO, json.replace('%', '')],
    [ZED, json.replace('mcpServers', 'context_servers').replace('%', ', "enabled": true')],
    [CODEX, '[mcp_servers.demo]\nenabled = true # on\ncommand = "x"\n'],
    [CODEX, '[mcp_servers.demo]\ncommand = "x"\n\n# next\n[other]\n'],
    [
      CONTINUE,
      'name: a\nversion: "1"\nschema: v1\nmcpServers:\n  # about demo\n  - name: demo\n    command: x\n  - name: last\n    command: y\n',
    ],
    ['.mcp.json', '{"mcpServers":{"demo":{"command":"x"}}}'],
  ])('in %s %#', async (file, text) => {
    const box = machine();
    box.write(CLAUDE, '{\n  "theme": "dark"\n}\n');
    box.write(file, text);
    const both = () => [box.read(file), box.read(CLAUDE)];
    const before = both();
    await box.disable();
    const disabled = both();
    expect(disabled).not.toEqual(before);
    await box.enable();
    expect(both()).toEqual(before);
    await box.undo();
    expect(both()).toEqual(disabled);
  });
});

describe.each([
  ['cursor', 'user', CURSOR, '{\n  // mine\n  "theme": "dark"\n}\n'],
  ['claude', 'local', CLAUDE, '{\n  "theme": "dark"\n}\n'],
  ['codex', 'user', CODEX, 'model = "m"\n'],
  ['goose', 'user', GOOSE, 'model: m\n'],
] as const)(
  'register for %s in %s scope, in a file with no section',
  (agent, scope, file, text) => {
    it('is taken back to the byte by remove, which undo takes back in turn', async () => {
      const box = machine();
      box.write(file, text);
      await box.register({ agents: [agent], scope });
      const registered = box.read(file);
      await box.unregister();
      expect(box.read(file)).toBe(text);
      await box.undo();
      expect(box.read(file)).toBe(registered);
    });

    it("leaves the section to another server's entry", async () => {
      const box = machine();
      box.write(file, text);
      for (const name of ['demo', 'other']) await box.register({ name, agents: [agent], scope });
      await box.unregister();
      expect((await box.list()).servers.map(({ name }) => name)).toEqual(['other']);
    });
  },
);

it('a number in a YAML file is copied as it was typed', async () => {
  const box = machine();
  box.write(
    GOOSE,
    'extensions:\n  demo:\n    type: stdio\n    cmd: x\n    enabled: true\n    timeout: 60.0\n    args: [3.10, 012345678901, 1234567890123456789, 7]\n',
  );
  await box.sync({ from: 'goose', agents: ['claude'] });
  expect(box.entry()).toMatchObject({
    args: ['3.10', '012345678901', '1234567890123456789', '7'],
    timeout: 60_000,
  });
});
