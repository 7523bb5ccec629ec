import { join } from 'node:path';
import type { Json } from '../config/types.ts';
import { groupBy } from '../core/group-by.ts';
import { settingsOf } from '../core/server.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { stateFolder } from '../state/folder.ts';
import type { Launched } from '../state/types.ts';
import type { Step } from './plan.ts';
import type { FileDiff } from './report.ts';
import type { Session } from './session.ts';

/** A launcher's entry says nothing of its server, so a dry run shows what would be stored. */
export function launcherDiffs(steps: Step[], { installations, host }: Session): FileDiff[] {
  const changes = steps.flatMap(({ state = [], result, typed }) => {
    const edits = result.reason ? [] : state.filter(({ part }) => part === 'launched');
    const options = { declared: typed?.declared, shown: typed && settingsOf(typed.spec) };
    const shown = (stored?: Launched): Json | undefined =>
      stored && (createRedactor(stored.spec, options).server() as unknown as Json);
    return installations.changesFor(edits).map(({ name, before, value }) => ({
      path: [name],
      before: shown(before as Launched | undefined),
      after: shown(value as Launched | undefined),
    }));
  });
  // Most agents have the same.
  const entries = groupBy(changes, (change) => JSON.stringify(change)).map(([first]) => first);
  const file = join(stateFolder(host), 'installations.json');
  return entries.length > 0 ? [{ file, format: 'json', created: false, entries }] : [];
}
