import { createProgram } from '../cli/run.ts';

void createProgram(
  'mcp-install',
  'Register MCP servers with your coding agents, and find out why one does not work.',
)
  .commandsGroup('Start here:')
  .subcommand(
    'register',
    'Add a server to your agents, once it is shown to work',
    () => import('../cli/commands/register.ts'),
  )
  .subcommand(
    'list',
    'Show the registered servers, by agent',
    () => import('../cli/commands/list.ts'),
  )
  .subcommand(
    'doctor',
    'Try every server, and say how to fix those that fail',
    () => import('../cli/commands/doctor.ts'),
  )
  .subcommand('undo', 'Take back the last change', () => import('../cli/commands/undo.ts'))
  .commandsGroup('Find and manage servers:')
  .subcommand(
    'search',
    'Find servers in the MCP registry',
    () => import('../cli/commands/search.ts'),
  )
  .subcommand(
    'remove',
    'Take a server out of your agents',
    () => import('../cli/commands/remove.ts'),
  )
  .subcommand(
    'disable',
    'Switch a server off and keep its settings',
    () => import('../cli/commands/disable.ts'),
  )
  .subcommand('enable', 'Switch a server back on', () => import('../cli/commands/enable.ts'))
  .subcommand(
    'tools',
    "Show a server's tools, and hide or approve some",
    () => import('../cli/commands/tools.ts'),
  )
  .commandsGroup('Keep them up to date:')
  .subcommand(
    'outdated',
    'Show which servers have a newer or a withdrawn version',
    () => import('../cli/commands/outdated.ts'),
  )
  .subcommand(
    'update',
    'Move to another version, after showing what it changes',
    () => import('../cli/commands/update.ts'),
  )
  .subcommand(
    'pin',
    'Turn npx and uvx entries into installed packages',
    () => import('../cli/commands/pin.ts'),
  )
  .commandsGroup('Give them credentials:')
  .subcommand(
    'secret',
    'Keep a credential in the keychain, for every agent',
    () => import('../cli/commands/secret.ts'),
  )
  .subcommand(
    'login',
    'Sign in to a remote server once, for every agent',
    () => import('../cli/commands/login.ts'),
  )
  .subcommand('logout', 'End a sign-in', () => import('../cli/commands/logout.ts'))
  .commandsGroup('Share them between agents and with a team:')
  .subcommand('sync', "Copy one agent's servers to others", () => import('../cli/commands/sync.ts'))
  .subcommand(
    'setup',
    "Make a cloned project's servers work in your agents",
    () => import('../cli/commands/setup.ts'),
  )
  .commandsGroup('Look into one server:')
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
  .commandsGroup('More:')
  .subcommand(
    'agents',
    'Show the agents, their files and what each supports',
    () => import('../cli/commands/agents.ts'),
  )
  .subcommand(
    'completion',
    'Print the script that completes these in your shell',
    () => import('../cli/commands/completion.ts'),
  )
  .requireSubcommand(() => import('../cli/overview.ts'))
  .examples([
    'mcp-install register ./shop --timeout 90s',
    'mcp-install register npm:@modelcontextprotocol/server-memory -a cursor,codex',
    'mcp-install doctor',
  ])
  .main();
