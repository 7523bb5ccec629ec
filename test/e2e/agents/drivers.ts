import { vscode, zed } from './editors.ts';
import { claude, type Machine } from './support.ts';

type Env = Record<string, string>;

/** One start of an agent, which has the stand-in model or none. */
export interface Session extends Machine {
  /** Runs a program with the variables that the user has set at launch. */
  launch(file: string, args: string[], env?: Env): ReturnType<Machine['run']>;
  variables: Env;
  version: string;
  /** Asks the model for the driver's `tool`. */
  prompt: string;
  /** Resolves once the servers that should connect have done so. */
  connected(): Promise<void>;
}

export interface Driver {
  /** Its name for the tool `never` of the server `far`, where a model can make it call one. */
  tool?: string;
  /** The arguments, where `tool` is one of its own through which it reaches that one. */
  input?: object;
  /** What it cannot take from a variable. `register` must refuse these. */
  noReference?: ('env' | 'header')[];
  /** The program that is run passes over the agent's start-up timeout. */
  waitsRegardless?: boolean;
  /** Writes the settings that a user would have before registering anything. */
  prepare?(machine: Machine): unknown;
  start(session: Session): Promise<{ stdout: string; stderr: string }>;
}

const json = (machine: Machine, file: string, value: object) =>
  machine.write(file, JSON.stringify(value, null, 2));

const openAi = (model: string) => ({
  OPENAI_BASE_URL: `${model}/v1`,
  OPENAI_API_KEY: 'dummy',
  OPENAI_MODEL: 'm',
});

/** OpenCode, and Kilo Code which is a fork of it. */
const likeOpenCode = (program: string): Driver => ({
  tool: 'far_never',
  prepare(machine) {
    const options = { baseURL: `${machine.model}/v1`, apiKey: 'dummy' };
    json(machine, `~/.config/${program}/${program}.json`, {
      model: 'local/m',
      provider: { local: { npm: '@ai-sdk/openai-compatible', options, models: { m: {} } } },
      permission: { far_never: 'allow' },
    });
  },
  // Offline, as it tries to install its plugins from npm.
  async start({ launch, prompt, version, connected }) {
    const result = await launch(program, ['run', ...prompt.split(' ')], {
      npm_config_offline: 'true',
    });
    if (program === 'opencode' && !version.startsWith('1.')) {
      // Its background service goes on connecting after the prompt is answered.
      await connected().finally(() => launch(program, ['service', 'stop']));
    }
    return result;
  },
});

/** Makes each agent connect to its servers, with no login. */
export const DRIVERS: Record<string, Driver> = {
  'claude-code': {
    tool: 'mcp__far__never',
    start: (session) =>
      claude(session, ['-p', session.prompt, '--allowedTools', 'mcp__far'], {
        env: session.variables,
      }),
  },

  codex: {
    tool: 'mcp__far__never',
    prepare: ({ write, model }) =>
      write(
        '~/.codex/config.toml',
        `model = "m"\nmodel_provider = "local"\n\n[model_providers.local]\nname = "local"\nbase_url = "${model}/v1"\nwire_api = "responses"\n`,
      ),
    start: ({ launch, prompt }) =>
      launch('codex', [
        'exec',
        '--skip-git-repo-check',
        ...['-c', 'mcp_servers.far.default_tools_approval_mode="approve"'],
        ...['-c', 'mcp_servers.near.required=true'],
        prompt,
      ]),
  },

  gemini: {
    tool: 'mcp_far_never',
    prepare: (machine) =>
      json(machine, '~/.gemini/settings.json', {
        security: { auth: { selectedType: 'gemini-api-key' } },
      }),
    start: ({ launch, prompt, model }) =>
      launch('gemini', ['-m', 'gemini-2.5-flash', '-p', prompt, '--yolo'], {
        GEMINI_CLI_TRUST_WORKSPACE: 'true',
        GOOGLE_GEMINI_BASE_URL: model,
        GEMINI_API_KEY: 'dummy',
      }),
  },

  qwen: {
    tool: 'mcp__far__never',
    start: ({ launch, prompt, model }) =>
      launch('qwen', ['--auth-type', 'openai', '-p', prompt, '--yolo'], openAi(model)),
  },

  opencode: likeOpenCode('opencode'),

  kilo: likeOpenCode('kilo'),

  copilot: {
    tool: 'far-never',
    start: ({ launch, prompt, model }) =>
      launch('copilot', ['-p', prompt, '--allow-all-tools'], {
        COPILOT_OFFLINE: 'true',
        COPILOT_PROVIDER_BASE_URL: `${model}/v1`,
        COPILOT_MODEL: 'stand-in',
      }),
  },

  vscode,

  zed,

  cline: {
    tool: 'far__never',
    noReference: ['header'],
    async start({ launch, prompt, model }) {
      const provider = ['-p', 'openai-compatible', '-k', 'dummy', '-m', 'm', '-b', `${model}/v1`];
      await launch('cline', ['auth', ...provider]);
      const result = await launch('cline', ['--auto-approve', 'true', '--act', prompt]);
      await launch('cline', ['hub', 'stop']);
      return result;
    },
  },

  continue: {
    waitsRegardless: true,
    prepare: ({ write, model }) =>
      write(
        '~/.continue/config.yaml',
        `name: Mine\nversion: 1.0.0\nschema: v1\nmodels:\n  - { name: m, provider: openai, model: m, apiKey: dummy, apiBase: "${model}/v1" }\n`,
      ),
    start: ({ launch, prompt }) => launch('cn', ['-p', prompt]),
  },

  goose: {
    tool: 'far__never',
    start: ({ launch, prompt, model }) =>
      launch('goose', ['run', '--no-session', '-t', prompt], {
        GOOSE_DISABLE_KEYRING: '1',
        GOOSE_PROVIDER: 'openai',
        GOOSE_MODEL: 'm',
        OPENAI_API_KEY: 'dummy',
        OPENAI_HOST: model,
      }),
  },

  amp: { start: ({ launch }) => launch('amp', ['mcp', 'doctor'], { AMP_API_KEY: 'dummy' }) },

  crush: {
    prepare(machine) {
      const models = [{ id: 'm', name: 'm', context_window: 100_000, default_max_tokens: 100 }];
      const base_url = `${machine.model}/v1`;
      json(machine, '~/.config/crush/crush.json', {
        options: { disable_provider_auto_update: true, disable_metrics: true },
        providers: { local: { type: 'openai-compat', base_url, api_key: 'dummy', models } },
      });
    },
    start: ({ launch, prompt }) => launch('crush', ['run', '-q', prompt]),
  },

  kimi: {
    tool: 'mcp__far__never',
    start: ({ launch, prompt, model }) =>
      launch('kimi', ['-p', prompt], {
        KIMI_MODEL_NAME: 'm',
        KIMI_MODEL_API_KEY: 'dummy',
        KIMI_MODEL_PROVIDER_TYPE: 'openai',
        KIMI_MODEL_BASE_URL: `${model}/v1`,
      }),
  },

  grok: {
    tool: 'use_tool',
    input: { tool_name: 'far__never', tool_input: {} },
    prepare: ({ write, model }) =>
      write(
        '~/.grok/config.toml',
        `[model.local]\nmodel = "m"\nbase_url = "${model}/v1"\napi_key = "dummy"\n`,
      ),
    start: ({ launch, prompt }) =>
      launch('grok', ['-m', 'local', '--always-approve', '-p', prompt], { XAI_API_KEY: 'dummy' }),
  },

  pi: {
    tool: 'mcp__far__never',
    prepare(machine) {
      const local = { baseUrl: `${machine.model}/v1`, api: 'openai-completions', apiKey: 'dummy' };
      json(machine, '~/.pi/agent/models.json', {
        providers: { local: { ...local, models: [{ id: 'm' }] } },
      });
    },
    start(session) {
      // By default a model reaches a server's tools only by writing a script.
      const config = session.readJson('~/.pi/agent/mcp.json');
      for (const entry of Object.values<any>(config.mcpServers)) entry.exposure = 'direct';
      json(session, '~/.pi/agent/mcp.json', config);
      return session.launch('pi', ['--model', 'local/m', '-p', session.prompt]);
    },
  },

  mastra: {
    start: ({ launch, prompt }) =>
      launch('mastracode', ['--prompt', prompt, '--timeout', '25'], { OPENAI_API_KEY: 'dummy' }),
  },

  mcporter: { start: ({ launch }) => launch('mcporter', ['list']) },

  openclaw: { start: ({ launch }) => launch('openclaw', ['mcp', 'probe']) },

  auggie: {
    noReference: ['header'],
    start: ({ launch, prompt, model }) =>
      launch('auggie', ['--print', prompt], {
        AUGMENT_SESSION_AUTH: JSON.stringify({
          accessToken: 'dummy',
          tenantURL: `${model}/`,
          scopes: [],
        }),
      }),
  },

  hermes: {
    tool: 'mcp__far__never',
    prepare: ({ write, model }) =>
      write(
        '~/.hermes/config.yaml',
        `model:\n  provider: custom\n  default: m\n  base_url: ${model}/v1\n  api_key: dummy\n  context_length: 128000\nmcp_discovery_timeout: 60\n`,
      ),
    start: ({ launch, prompt }) => launch('hermes', ['chat', '-q', prompt]),
  },
};
