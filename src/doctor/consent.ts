import type { Context } from '../core/host.ts';
import { settingsOf } from '../core/server.ts';
import { withSession } from '../install/session.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { Installations } from '../state/installations.ts';
import { behaviourOf, isTrusted, type PlacedServer, trustEdit } from '../state/trust.ts';

/** All that an entry would run or send: the user cannot agree to what is left out. */
export function describeEntry({ name, location, spec }: PlacedServer): string[] {
  const shown = createRedactor(spec, { shown: settingsOf(spec) }).server();
  const pairs = (map: Record<string, string>, sign: string): string[] =>
    Object.entries(map).map(([key, value]) => `with ${key}${sign}${value}`);
  const details =
    shown.transport === 'stdio'
      ? [
          `runs ${[shown.command, ...shown.args].map(quoted).join(' ')}`,
          ...pairs(shown.env, '='),
          ...(shown.envFile ? [`with the variables in ${shown.envFile}`] : []),
          ...(shown.cwd ? [`in ${shown.cwd}`] : []),
        ]
      : [`contacts ${shown.url}`, ...pairs(shown.headers, ': ')];
  const lines = [`${name} comes from ${location.file.path}`, ...details.map((line) => `  ${line}`)];
  return lines.map((line) => line.replaceAll('\n', '\\n'));
}

function quoted(text: string): string {
  return /^[^\s"]+$/.test(text) ? text : JSON.stringify(text);
}

/**
 * Those of the entries that may be started or contacted. One from a project file needs the user's
 * consent: `granted` gives it for this run, and a yes at the prompt until the entry changes.
 */
export async function permitted<Entry extends PlacedServer>(
  entries: Entry[],
  context: Context,
  granted = false,
): Promise<Set<Entry>> {
  if (granted) return new Set(entries);
  const { host, confirm } = context;
  const installations = await Installations.read(host);
  const answers = new Map<string, boolean>();
  const allowed = new Set<Entry>();
  for (const entry of entries) {
    if (isTrusted(entry, installations, host)) allowed.add(entry);
    else if (confirm) {
      const key = JSON.stringify([entry.name, behaviourOf(entry.spec)]);
      if (!answers.has(key)) {
        const question = [...describeEntry(entry), 'You did not register it. Do you trust it?'];
        answers.set(key, await confirm(question.join('\n')));
        if (answers.get(key)) await remember(entry, context);
      }
      if (answers.get(key)) allowed.add(entry);
    }
  }
  return allowed;
}

function remember(entry: PlacedServer, context: Context): Promise<void> {
  return withSession('doctor', {}, context, async ({ installations }) => {
    installations.apply([trustEdit(entry)]);
    installations.save();
  });
}
