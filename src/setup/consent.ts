import { CodedError } from '../core/errors.ts';
import { shellWord } from '../core/printable.ts';
import { counted } from '../core/text.ts';
import type { Value } from '../core/values.ts';
import { describeEntry } from '../doctor/consent.ts';
import type { Session } from '../install/session.ts';
import { OFFLINE_FIRST } from '../sources/offline-first.ts';
import { nodeLauncher, pythonLauncherFor } from '../sources/project-launcher.ts';
import type { Installation } from '../state/types.ts';
import { describeBuild } from './own-code.ts';
import type { TeamServer } from './team-list.ts';

const NOWHERE = { file: '', name: '' };
/** The scripts that `register` puts in a project's entries. Spelt out, they would hide the rest. */
const OWN_SCRIPTS: (Value | undefined)[] = [
  nodeLauncher(NOWHERE, '')[2],
  ...['linux', 'win32'].map((platform) => pythonLauncherFor(NOWHERE, [], platform)[2]),
  OFFLINE_FIRST.at(-1),
];

function oneLine(text: string): string {
  return text.replaceAll('\n', '\\n');
}

/** What a server would run or send, and what is built for it. */
export function describe({ name, location, spec, code }: TeamServer, root: string): string[] {
  const shorten = (word: Value): Value =>
    OWN_SCRIPTS.includes(word) ? '<mcp-install-script>' : word;
  const shown = spec.transport === 'stdio' ? { ...spec, args: spec.args.map(shorten) } : spec;
  const [, ...details] = describeEntry({ name, location, spec: shown });
  return [
    ...details.map((line) => line.trim()),
    ...(code ? [oneLine(describeBuild(code, root))] : []),
  ];
}

/** One question for all that is new or has changed. Returns why the command must stop, if it must. */
export async function askForTrust(
  unseen: TeamServer[],
  dryRun: boolean | undefined,
  { context: { confirm }, host, installations }: Session,
): Promise<CodedError | undefined> {
  const isApprovedHere = ({ project, setup = {} }: Installation): boolean =>
    project === host.cwd && Object.values(setup).includes(true);
  const [first] = unseen;
  if (!first || (dryRun && confirm)) return undefined;
  const what = `${first.location.file.path} has ${counted(unseen.length, 'server')} that you have not approved`;
  const facts = [
    `${what}:`,
    ...unseen.flatMap((it) => [
      oneLine(it.name),
      ...describe(it, host.cwd).map((line) => `  ${line}`),
    ]),
  ].join('\n');
  if (await confirm?.(`${facts}\nDo you trust this project to run them?`)) return undefined;
  const [changed] = unseen.filter(({ name }) => installations.named(name).some(isApprovedHere));
  const byName = changed
    ? ` Claude Code approves by name, so to keep it from starting one that has changed: mcp-install disable ${shellWord(changed.name)} -a claude-code`
    : '';
  return new CodedError('untrusted', confirm || dryRun ? `${what}.` : facts, {
    hint: `Nothing was run or changed. Look them over, then pass --trust to agree.${byName}`,
  });
}
