import { createInterface } from 'node:readline';
import { usageError } from '../../core/errors.ts';
import type { Context, Host } from '../../core/host.ts';
import { printable } from '../../core/printable.ts';
import { counted } from '../../core/text.ts';
import { login } from '../../login/login.ts';
import type { SignInPrompt } from '../../sign-in/types.ts';
import type { CliCommand, Outcome } from '../command.ts';
import {
  defineConfigFile,
  defineSelection,
  defineStore,
  selectionOf,
  timeoutsOf,
} from '../install-flags.ts';
import type { ProbeFlags } from '../probe-flags.ts';
import { reportOutcome } from '../report.ts';
import { marks, style } from '../style.ts';

interface Flags extends ProbeFlags {
  store?: 'keychain' | 'file';
  browser: boolean;
  device?: boolean;
  keepEntries?: boolean;
  scopes?: string;
  clientId?: string;
  callbackPort?: string;
}

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    command
      .argument('<name>', 'as mcp-install list shows it, or a URL')
      .option('--no-browser', 'only print the address to open')
      .option('--device', 'sign in with a code, on any other device')
      .option('--keep-entries', 'sign in for check, doctor and call, and change no agent')
      .option('--scopes <scopes>', 'ask for these, in place of those that the server names')
      .option(
        '--client-id <id>',
        'a client that you registered; its secret is read from MCP_CLIENT_SECRET',
      )
      .option(
        '--callback-port <port>',
        "of that client's redirect address, http://localhost:PORT/callback",
      )
      .option('--timeout <duration>', 'the wait for you to sign in (default: 10m)')
      .option('--trust', 'contact a project entry that you did not register');
    defineStore(defineConfigFile(defineSelection(command)));
  },
  examples: [
    'mcp-install login linear',
    'mcp-install login linear --device --store file',
    'mcp-install login http://127.0.0.1:3202/mcp --scopes "orders:read orders:write"',
  ],
  async run({ operands: [name = ''], flags, context, interactive }): Promise<Outcome> {
    const { dryRun, store, device, keepEntries, trust, clientId } = flags;
    const opens = flags.browser && !device && hasBrowser(context.host);
    const report = await login(
      {
        ...{ name, dryRun, store, device, keepEntries, trust, clientId, ...selectionOf(flags) },
        clientSecret: context.host.env.MCP_CLIENT_SECRET,
        scopes: flags.scopes?.match(/[^\s,]+/g) ?? undefined,
        callbackPort: portOf(flags.callbackPort),
        timeoutMs: timeoutsOf(flags).timeoutMs,
        onPrompt: (prompt) => show(prompt, { opens, interactive }, context),
      },
      context,
    );
    const { signIn } = report;
    const subject = printable(report.name);
    return reportOutcome(
      report,
      signIn
        ? [
            `${marks.done} ${style.bold(`Signed in to ${subject}`)}`,
            `${marks.done} ${subject} answers, with ${counted(signIn.tools.length, 'tool')}`,
          ]
        : [`${marks.note} ${style.bold(`Would sign in to ${subject}`)}`],
    );
  },
};

function portOf(text?: string): number | undefined {
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw usageError('usage', '--callback-port takes a port.', 'Give a number from 1 to 65535.');
}

function hasBrowser({ env, platform }: Host): boolean {
  if (env.BROWSER) return true;
  if (env.CI || env.SSH_CONNECTION) return false;
  return platform !== 'linux' || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY || env.WSL_DISTRO_NAME);
}

/** The address is always printed: a browser that was started has not always appeared. */
async function show(
  { url, code, offersDevice, complete, signal }: SignInPrompt,
  { opens, interactive }: { opens: boolean; interactive: boolean },
  { host, onProgress }: Context,
): Promise<void> {
  const say = (text: string): void => void process.stderr.write(`${printable(text)}\n`);
  onProgress?.('');
  const lead = opens
    ? 'Sign in in your browser. If it does not open, go to:'
    : 'To sign in, open this address:';
  say(`${lead}\n\n  ${url}\n`);
  if (code) say(`The code is ${code}`);
  if (opens) {
    const { default: open } = await import('open');
    const app = host.env.BROWSER ? { name: host.env.BROWSER } : undefined;
    void open(url, { app }).then(
      (child) => child.on('error', () => {}),
      () => {},
    );
  } else if (complete && offersDevice)
    say('Or run this again with --device, to sign in with a code.');
  if (!complete || !interactive) return;
  say('A browser on another machine ends at a page that cannot load. Paste its address here.');
  createInterface({ input: process.stdin, terminal: false, signal }).on('line', (line) => {
    if (line.trim() && !complete(line)) say('That is not the address that this sign-in ends at.');
  });
}
