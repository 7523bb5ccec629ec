import { join } from 'node:path';
import type { Host } from '../core/host.ts';
import { packageFile } from '../core/package-files.ts';
import { printable, shellWord } from '../core/printable.ts';
import { programsNamed } from '../system/programs.ts';
import { shortPath } from './short-path.ts';

const SUBCOMMANDS =
  'register list doctor undo search remove enable disable tools outdated update pin secret login ' +
  'logout setup sync check call logs agents completion add upgrade pack';

/** One of our names where it starts a command line, and not where it stands for the product. */
const COMMAND = new RegExp(
  String.raw`(?<=^|[\s(]|\[\d+m)(mcp-install|create-mcp-server)(?= (--|(${SUBCOMMANDS.replaceAll(' ', '|')})\b))` +
    String.raw`|(?<=(^ *|: )(.\[\d+m)?)create-mcp-server(?= [\w./'~])`,
  'gm',
);

/** What the user types, in any folder, to run one of our two commands. */
export function commandFor(name: string, host: Host): string {
  const found = [...programsNamed(name, host)];
  // npx and its kin put a package's commands on PATH only while they run one.
  const isLent = (file: string): boolean =>
    Boolean(host.env.npm_config_user_agent) && /node_modules[\\/]\.bin[\\/]/.test(file);
  if (!found.every(isLent)) return name;
  const script = packageFile(join('dist', `${name}.cjs`));
  if (host.platform === 'win32') return printable(`node "${script}"`);
  const [lent] = found;
  const path = lent ?? script;
  const short = shortPath(path, { ...host, cwd: host.home });
  const word = short.startsWith('~/') ? `~/${shellWord(short.slice(2))}` : shellWord(path);
  return printable(lent ? word : `node ${word}`);
}

/** Respells each command of ours that `text` suggests, if its bare name would not be found. */
export function withRunnableCommands(text: string, host: Host): string {
  const spellings: Record<string, string> = {};
  return text.replace(COMMAND, (name) => (spellings[name] ??= commandFor(name, host)));
}
