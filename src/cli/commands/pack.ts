import { relative } from 'node:path';
import { printable } from '../../core/printable.ts';
import { packProject } from '../../pack/pack.ts';
import type { PackRequest } from '../../pack/types.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { marks, style } from '../style.ts';

export const command: CliCommand<PackRequest> = {
  writes: true,
  define: (parser) =>
    parser
      .argument(
        '[kind]',
        'plugin (Claude Code, Codex, Gemini CLI, Qwen Code), mcpb (Claude Desktop), vsix (VS Code) or registry (server.json)',
      )
      .option('-o, --out <path>', "the file, or a plugin's folder (default: in the project)")
      .option('--publisher <id>', 'vsix: the publisher in the extension id (default: local)')
      .option('--name <name>', 'registry: the entry, as io.github.USER/NAME (default: from GitHub)')
      .option('--url <url>', 'registry: where an HTTP server is hosted'),
  examples: [
    'create-mcp-server pack plugin --out ../shop-plugin',
    'create-mcp-server pack mcpb',
    'create-mcp-server pack vsix --publisher acme --out shop.vsix',
    'create-mcp-server pack registry --name io.github.acme/shop',
    'create-mcp-server pack registry --name com.example/shop --url https://example.com/mcp',
  ],
  async run({ operands: [kind = ''], flags, context }): Promise<Outcome> {
    const packed = await packProject(kind, flags, context);
    const { file, contents, tools, notes } = packed;
    const shown = style.bold(printable(relative(context.host.cwd, file)));
    const lines = [
      ...(tools
        ? [
            `${marks.done} The server answered with: ${printable(tools.join(', ')) || 'no tools'}`,
            `${marks.done} Wrote ${shown}`,
          ]
        : [`Would build, start the server, and write ${shown}`]),
      ...contents.map((path) => style.dim(`    ${printable(path)}`)),
      ...notes.map((note) => `${marks.note} ${printable(note)}`),
    ];
    return { data: { dryRun: Boolean(flags.dryRun), ...packed }, text: () => lines.join('\n') };
  },
};
