import { DRIVERS, type Session } from './drivers.ts';
import { claude, type Machine } from './support.ts';

type Env = Record<string, string>;

interface PluginDriver {
  /** Command lines for the plugin `shop`, where SOURCE is its folder or URL. */
  validate?: string;
  install: string[];
  update: string[];
  /** Prints the skills that it has loaded. */
  skills: [command: string, shows: RegExp];
  /** Comes before a tool's name. */
  prefix: string;
  start?: (session: Session, tool: string) => Promise<{ stdout: string; stderr: string }>;
}

export const PLUGIN_DRIVERS: Record<string, PluginDriver> = {
  'claude-code': {
    validate: 'claude plugin validate --strict SOURCE',
    install: ['claude plugin marketplace add SOURCE', 'claude plugin install shop@shop'],
    update: ['claude plugin marketplace update shop', 'claude plugin update shop@shop'],
    skills: ['claude plugin details shop', /Skills \(1\)\s+shop/],
    prefix: 'mcp__plugin_shop_shop__',
    start: (session, tool) =>
      claude(session, ['-p', session.prompt, '--allowedTools', tool], { env: session.variables }),
  },
  codex: {
    install: ['codex plugin marketplace add SOURCE', 'codex plugin add shop@shop'],
    update: ['codex plugin marketplace upgrade shop'],
    skills: ['codex debug prompt-input hello', /shop:shop.*skills\/shop\/SKILL\.md/],
    prefix: 'mcp__shop__',
    // By default, the first turn goes ahead without a server that is still starting.
    start: ({ launch, prompt }) =>
      launch('codex', [
        'exec',
        '--skip-git-repo-check',
        '-c',
        'mcp_optional_startup_grace_ms=60000',
        prompt,
      ]),
  },
  gemini: {
    validate: 'gemini extensions validate SOURCE',
    install: ['gemini extensions install SOURCE --consent'],
    update: ['gemini extensions update shop'],
    skills: ['gemini extensions list', /Agent skills:\s+shop/],
    prefix: 'mcp_shop_',
  },
  qwen: {
    install: ['qwen extensions install SOURCE --consent'],
    update: ['qwen extensions update shop'],
    skills: ['qwen extensions list', /Skills:\s+shop/],
    prefix: 'mcp__shop__',
  },
};

/** A user of one agent, who has set `variables` in their shell. */
export function pluginUser(id: string, machine: Machine, variables: Env = {}) {
  const driver = PLUGIN_DRIVERS[id]!;
  const launch = (file: string, args: string[], env: Env = {}) =>
    machine.network.run(file, args, { env: { ...variables, ...env } });
  DRIVERS[id]!.prepare?.(machine);

  return {
    /** Returns what the last of the commands printed. */
    async run(lines: string[], source = '') {
      let printed = '';
      for (const line of lines) {
        const [file, ...args] = line.split(' ').map((word) => (word === 'SOURCE' ? source : word));
        const env = { GEMINI_CLI_TRUST_WORKSPACE: 'true' };
        // An update asks for consent again.
        const options = { env, input: 'y\n', reject: true };
        const { stdout, stderr } = await machine.network.run(file!, args, options);
        printed = `${stdout}${stderr}`;
      }
      return printed;
    },
    /** Has the model call a tool of the plugin, and returns what the agent printed. */
    async call(name: string, input: object = {}) {
      const tool = driver.prefix + name;
      const prompt = `CALL ${tool} ${JSON.stringify(input)}`;
      const session = { ...machine, launch, variables, prompt } as Session;
      const { stdout, stderr } = await (driver.start ?? DRIVERS[id]!.start)(session, tool);
      return `${stdout}${stderr}`;
    },
  };
}
