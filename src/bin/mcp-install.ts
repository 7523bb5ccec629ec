import { createProgram } from '../cli/run.ts';

void createProgram(
  'mcp-install',
  'Register MCP servers with your coding agents, and find out why one does not work.',
)
  .subcommand(
    'register',
    'Deploy a server, prove that it answers, and add it to your agents',
    () => import('../cli/commands/register.ts'),
  )
  .subcommand(
    'search',
    'Find servers in the MCP registry',
    () => import('../cli/commands/search.ts'),
  )
  .subcommand(
    'list',
    'Show registered servers by agent and scope',
    () => import('../cli/commands/list.ts'),
  )
  .subcommand(
    'agents',
    'Show the agents, their files and what each supports',
    () => import('../cli/commands/agents.ts'),
  )
  .subcommand(
    'remove',
    'Take a server out of your agents',
    () => import('../cli/commands/remove.ts'),
  )
  .subcommand('enable', 'Switch a server back on', () => import('../cli/commands/enable.ts'))
  .subcommand(
    'disable',
    'Switch a server off and keep its settings',
    () => import('../cli/commands/disable.ts'),
  )
  .subcommand(
    'setup',
    "In a clone: make the project's servers work in your agents",
    () => import('../cli/commands/setup.ts'),
  )
  .subcommand('sync', "Copy one agent's servers to others", () => import('../cli/commands/sync.ts'))
  .subcommand(
    'pin',
    'Turn npx and uvx entries into installed packages',
    () => import('../cli/commands/pin.ts'),
  )
  .subcommand(
    'outdated',
    'Show which servers have a newer version, or a withdrawn one',
    () => import('../cli/commands/outdated.ts'),
  )
  .subcommand(
    'update',
    'Verify another version, show what it changes, and move to it',
    () => import('../cli/commands/update.ts'),
  )
  .subcommand(
    'tools',
    "Show a server's tools and their tokens, and hide or approve some",
    () => import('../cli/commands/tools.ts'),
  )
  .subcommand(
    'undo',
    'Revert the last command that changed something',
    () => import('../cli/commands/undo.ts'),
  )
  .subcommand(
    'secret',
    'Keep a credential in the system keychain, for every agent',
    () => import('../cli/commands/secret.ts'),
  )
  .subcommand(
    'login',
    'Sign in to a remote server once, for every agent',
    () => import('../cli/commands/login.ts'),
  )
  .subcommand('logout', 'End a sign-in', () => import('../cli/commands/logout.ts'))
  .subcommand(
    'doctor',
    'Show the health of everything registered',
    () => import('../cli/commands/doctor.ts'),
  )
  .subcommand(
    'check',
    'Find what would break a server in an agent',
    () => import('../cli/commands/check.ts'),
  )
  .subcommand('call', 'Call one tool and print its result', () => import('../cli/commands/call.ts'))
  .subcommand(
    'logs',
    "Show a server's starts, stderr and requests",
    () => import('../cli/commands/logs.ts'),
  )
  .requireSubcommand()
  .examples([
    'mcp-install register ./shop --timeout 90s',
    'mcp-install register npm:@modelcontextprotocol/server-memory -a cursor,codex',
    'mcp-install doctor',
  ])
  .main();
