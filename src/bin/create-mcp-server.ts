import { command as create } from '../cli/commands/create.ts';
import { createProgram } from '../cli/run.ts';

void createProgram(
  'create-mcp-server',
  'Create a tested MCP server, and register it with your coding agents.',
)
  .usage('[options] [dir]\n       create-mcp-server <command> [options]')
  .subcommand(
    'add',
    'Add a tool, resource, prompt or add-on to this project',
    () => import('../cli/commands/add.ts'),
  )
  .subcommand(
    'upgrade|update',
    "Bring this project's generated files and pinned versions up to this release",
    () => import('../cli/commands/upgrade.ts'),
  )
  .subcommand(
    'pack',
    'Build a plugin, an extension, a bundle or a registry entry to hand out',
    () => import('../cli/commands/pack.ts'),
  )
  .implement(create)
  .main();
