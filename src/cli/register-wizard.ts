import * as clack from '@clack/prompts';
import { detectAgents } from '../agents/detect.ts';
import { AGENTS } from '../agents/registry.ts';
import type { Context } from '../core/host.ts';
import { splitWords } from '../core/server.ts';
import type { RegisterRequest } from '../install/incoming.ts';
import { Asker } from './scaffold/ask.ts';
import { commandLine } from './scaffold/report.ts';
import { style } from './style.ts';

interface Kind {
  label: string;
  question: string;
  example: string;
  prefix?: string;
}

const KINDS: Record<string, Kind> = {
  npm: {
    label: 'An npm package',
    question: 'Which package?',
    example: '@modelcontextprotocol/server-memory',
    prefix: 'npm:',
  },
  pypi: {
    label: 'A PyPI package',
    question: 'Which package?',
    example: 'mcp-server-time',
    prefix: 'pypi:',
  },
  url: { label: 'A URL', question: 'Which URL?', example: 'https://mcp.example.com/mcp' },
  path: { label: 'A folder or file on this machine', question: 'Where is it?', example: './shop' },
  command: {
    label: 'A command that starts it',
    question: 'Which command?',
    example: 'npx -y @modelcontextprotocol/server-memory',
  },
  other: {
    label: 'A repository, an image or a registry entry',
    question: 'Which one? Write github:OWNER/REPO, git+URL, docker:IMAGE or registry:NAME',
    example: 'github:OWNER/REPO',
  },
};

/** For `register` with no source outside a project: asks for one, and for the agents. */
export async function askWhatToRegister(
  request: RegisterRequest,
  context: Context,
): Promise<RegisterRequest> {
  const ask = new Asker('mcp-install register', context);
  const choices = Object.entries(KINDS).map(([value, { label }]) => ({ value, label }));
  const id = await ask.select('Where does the server come from?', choices);
  const { question, example, prefix = '' } = KINDS[id] as Kind;
  const typed = await ask.text(question, {
    placeholder: example,
    problem: (text) => (text ? undefined : `Give one, such as ${example}`),
  });
  const hasAgents = request.agents?.length || request.configFile;
  const agents = hasAgents ? undefined : await askForAgents(ask);

  const source = typed.startsWith(prefix) ? typed : prefix + typed;
  // A URL or a command may hold a credential, so only a package is repeated.
  const words = [...(prefix ? [source] : []), ...(agents ? ['--agent', agents.join(',')] : [])];
  clack.outro(prefix && style.dim(`To skip the questions, add: ${commandLine(words)}`));

  // Text from a prompt has not been through a shell.
  const expand = (word: string): string => word.replace(/^~(?=$|[\\/])/, () => context.host.home);
  const server =
    id === 'command' ? { command: splitWords(typed).map(expand) } : { source: expand(source) };
  return { ...request, ...server, ...(agents && { agents }) };
}

/** The detected agents come first, and are ticked. */
function askForAgents(ask: Asker): Promise<string[]> {
  const detected = detectAgents(ask.context.host);
  const choices = [...new Set([...detected, ...AGENTS])].map((agent) => ({
    value: agent.id,
    label: detected.includes(agent) ? `${agent.name} (found)` : agent.name,
  }));
  const initial = detected.length > 0 ? detected.map(({ id }) => id) : ['claude-code'];
  return ask.several('Which agents should get it?', choices, { initial, required: true });
}
