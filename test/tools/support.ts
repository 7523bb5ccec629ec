import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as library from '../../src/index.ts';
import { machine } from '../install/support.ts';
import { ROOT } from '../support/sandbox.ts';

export const SETTINGS = '~/.claude/settings.json';

/** A machine whose server `demo` has the tools `peek`, which is read-only, `poke` and `wipe`. */
export function toolbox() {
  const box = machine();
  box.write('demo.tools', 'peek poke wipe');
  const command = [process.execPath, join(ROOT, 'test/support/toolbox.mjs'), box.at('demo')];
  const tools = (options: Partial<library.ToolsOptions> = {}) =>
    library.tools({ name: 'demo', host: box.host, ...options });
  return {
    ...box,
    command,
    tools,
    add: (agents: string, options: library.RegisterOptions = {}) =>
      box.register({ command, agents: agents.split(' '), ...options }),
    /** By agent: the offered tools, with `!` after each approved one. */
    async access(options: Partial<library.ToolsOptions> = {}) {
      const { agents } = await tools(options);
      const shown = agents.map(({ agent, offered, approved }) => [
        agent,
        offered.map((tool) => (approved.includes(tool) ? `${tool}!` : tool)).join(' '),
      ]);
      return Object.fromEntries(shown);
    },
    /** The agents' files that say anything. */
    files() {
      const all = readdirSync(box.home, { recursive: true, encoding: 'utf8' })
        .filter((file) => !/^\.local|mcp-servers/.test(file))
        .filter((file) => statSync(join(box.home, file)).isFile())
        .map((file) => [file, box.read(`~/${file}`)]);
      return Object.fromEntries(all.filter(([, text]) => /\w/.test(text!)));
    },
  };
}
