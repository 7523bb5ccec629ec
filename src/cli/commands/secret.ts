import { isUtf8 } from 'node:buffer';
import { usageError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { printable } from '../../core/printable.ts';
import { listOf } from '../../core/text.ts';
import {
  checkKey,
  LONGEST_SECRET,
  listSecrets,
  removeSecret,
  setSecret,
} from '../../install/secrets.ts';
import type { StoreKind } from '../../secrets/store-file.ts';
import type { ListedSecret, SecretReport, StoredSecret } from '../../secrets/types.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { defineStore } from '../install-flags.ts';
import { readStdin } from '../stdin.ts';
import { marks, style } from '../style.ts';
import { table } from '../table.ts';

const OPERANDS = new Map([
  ['set', 1],
  ['list', 0],
  ['remove', 1],
]);

export const command: CliCommand<{ store?: StoreKind }> = {
  writes: true,
  define: (command) =>
    defineStore(
      command
        .allowExcessArguments()
        .usage('set KEY | list | remove KEY [options]')
        .argument('[action]', 'set, list or remove')
        .argument('[key]', `the name by which \${secret:KEY} refers to it`),
    ),
  examples: [
    'mcp-install secret set GITHUB_TOKEN',
    'gh auth token | mcp-install secret set GITHUB_TOKEN --store file',
    `mcp-install register ./shop -e 'GITHUB_TOKEN=\${secret:GITHUB_TOKEN}'`,
    'mcp-install secret list',
  ],
  async run({ operands: [action = '', ...operands], flags, context }): Promise<Outcome> {
    const [key = ''] = operands;
    const { store, dryRun, yes } = flags;
    if (OPERANDS.get(action) !== operands.length || (store && action !== 'set')) {
      throw usageError(
        'usage',
        'secret takes set KEY [--store STORE], list, or remove KEY.',
        'A value comes from a prompt or stdin, as other programs can see a command line.',
      );
    }
    if (action === 'list') {
      const secrets = await listSecrets(context.host);
      return { data: { secrets }, text: () => listText(secrets) };
    }
    const value = action === 'set' && !dryRun ? await readValue(checkKey(key), context) : '';
    const report =
      action === 'set'
        ? await setSecret({ key, value, store, dryRun }, context)
        : await removeSecret({ key, dryRun, yes }, context);
    return { data: report, text: () => reportText(report) };
  },
};

async function readValue(key: string, { ask, signal }: Context): Promise<string> {
  if (ask) return ask(`The value of ${key}`, { secret: true });
  const hint = `Pipe the value in, as UTF-8: COMMAND | mcp-install secret set ${key}`;
  // The terminal would show it as it is typed.
  if (process.stdin.isTTY) throw usageError('usage', 'This run cannot ask for the value.', hint);
  const bytes = await readStdin(LONGEST_SECRET, signal);
  if (!bytes)
    throw usageError('bad-secret', `The value is over ${LONGEST_SECRET / 1000} KB.`, hint);
  // Windows PowerShell's > writes UTF-16.
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  if (!isUtf16 && !isUtf8(bytes)) throw usageError('bad-secret', 'The value is not text.', hint);
  const text = new TextDecoder(isUtf16 ? 'utf-16le' : 'utf-8').decode(bytes);
  // `echo` ends a line. A private key, which has several, needs its last line ending.
  return /^([^\r\n]*)[\r\n]*$/.exec(text)?.[1] ?? text;
}

function usersOf({ usedBy }: StoredSecret): string {
  const users = usedBy.map(({ name, project }) => (project ? `${name} (${project})` : name));
  return printable(listOf(users));
}

function listText(secrets: ListedSecret[]): string {
  if (secrets.length === 0) return 'No secret is stored. Add one with mcp-install secret set KEY.';
  const rows = secrets.map((secret) => [
    printable(secret.key),
    secret.store,
    secret.updated.slice(0, 10),
    usersOf(secret) || style.dim('nothing'),
  ]);
  return table(['Secret', 'Store', 'Set', 'Given to'], rows);
}

function reportText(report: SecretReport): string {
  const { key, store, action, dryRun } = report;
  const users = usersOf(report);
  const where = store === 'file' ? 'in a file that only you can read' : 'under the system keychain';
  const [done, planned, note] =
    action === 'removed'
      ? [`Removed ${key}`, `Would remove ${key}`, users && `${users} cannot start without it.`]
      : [
          `Stored ${key} ${where}`,
          `Would store ${key} ${where}`,
          users
            ? `It reaches ${users} at the next start: restart an agent that is running.`
            : `To give it to a server: mcp-install register SOURCE -e 'VAR=\${secret:${key}}'`,
        ];
  const headline = `${dryRun ? marks.note : marks.done} ${style.bold(dryRun ? planned : done)}`;
  return note ? `${headline}\n${marks.note} ${note}` : headline;
}
