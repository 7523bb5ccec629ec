import { pathsToRead } from '../agents/entries.ts';
import { ruleEdits, rulePaths } from '../agents/tool-rules.ts';
import type { Location } from '../agents/types.ts';
import { editConfig } from '../config/file.ts';
import { sameJson } from '../config/tree.ts';
import type {
  ConfigFile,
  ConfigView,
  Edit,
  EntryChange,
  FileChange,
  JsonObject,
  KeyPath,
} from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import { type Group, groupBy } from '../core/group-by.ts';
import { settingsOf } from '../core/server.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { isNeededFirst, stateEdit } from '../state/installations.ts';
import type { Journal } from '../state/journal.ts';
import type { StateChange, StateEdit } from '../state/types.ts';
import { yieldIfDue } from '../system/yield.ts';
import { layoutEdits } from './layout.ts';
import type { Step } from './plan.ts';
import type { FileDiff } from './report.ts';
import type { Session } from './session.ts';

export interface Written {
  /** The steps that could not be carried out. */
  failures: Map<Step, CodedError>;
  diffs: FileDiff[];
}

/**
 * Opens and writes each file once, under its own lock. A file that fails stops its own steps and no
 * others. Without a journal it writes nothing, and finds out what it would.
 */
export async function writeSteps(
  steps: Step[],
  session: Session,
  journal?: Journal,
): Promise<Written> {
  const written: Written = { failures: new Map(), diffs: [] };
  const editing = [...steps.flatMap(({ before = [] }) => before), ...steps].filter(
    ({ edits, rules, result }) => !result.reason && (edits?.length || rules),
  );
  const blockerOf = ({ before = [] }: Step): CodedError | undefined =>
    before.map((step) => written.failures.get(step)).find(Boolean);
  for (const sameFile of groupBy(editing, (step) => fileOf(step).path)) {
    const [first, ...others] = sameFile.filter((step) => !blockerOf(step));
    if (!first) continue;
    const group: Group<Step> = [first, ...others];
    try {
      await yieldIfDue(session.context.signal);
      const { change, stale } = await writeFile(group, session, journal);
      for (const step of stale) written.failures.set(step, changedMeanwhile(step));
      if (change && !journal) written.diffs.push(diffOf(change, group));
    } catch (cause) {
      const error = expected(cause);
      for (const step of group) written.failures.set(step, error);
    }
  }
  for (const step of steps) {
    const blocker = blockerOf(step);
    if (blocker) written.failures.set(step, blocker);
  }
  return written;
}

function fileOf({ file, location }: Step): ConfigFile {
  return file ?? (location as Location).file;
}

async function writeFile(
  group: [Step, ...Step[]],
  { context: { signal }, installations, documents }: Session,
  journal?: Journal,
): Promise<{ change?: FileChange; stale: Step[] }> {
  const [first] = group;
  let fresh: Step[] = group;
  let state: StateChange[] = [];
  let retract: (() => void) | undefined;

  // Both run again if an agent that takes no lock writes in between.
  function decide(view: ConfigView): Edit[] {
    retract?.();
    const holds = ({ expects = [] }: Step): boolean =>
      !journal || expects.every(({ path, value }) => sameJson(view.get(path), value));
    fresh = group.filter(holds);
    return editsOf(fresh, view);
  }
  function beforeWrite(config: FileChange): void {
    if (!journal) return;
    const changed = new Map(config.entries.map((entry) => [JSON.stringify(entry.path), entry]));
    state = installations.changesFor(fresh.flatMap((step) => stateOf(step, config, changed)));
    const results = fresh.filter(({ quiet }) => !quiet).map(({ result }) => result);
    const unrecord = journal.add({ config, state, results });
    // A kill in between then loses no parked entry, and leaves no launcher without its server.
    const early = state.filter(isNeededFirst);
    retract = (): void => {
      retract = undefined;
      unrecord();
      installations.apply(early.map(inverse));
    };
    installations.apply(early);
    if (early.length > 0) installations.save();
  }

  const change = await editConfig(
    fileOf(first),
    pathsOf(group),
    decide,
    {
      dryRun: !journal,
      signal,
      newFileMode: !first.file && first.location?.scope === 'project' ? 0o644 : 0o600,
      ownerOnly: group.some(({ isPrivate }) => isPrivate),
      beforeWrite,
    },
    documents,
  ).catch((error) => {
    retract?.();
    throw error;
  });
  installations.apply(change ? state : []);
  const done = new Set(fresh);
  return { change, stale: group.filter((step) => !done.has(step)) };
}

export function inverse({ before, ...edit }: StateChange): StateEdit {
  return { ...edit, value: before };
}

function pathsOf(group: Step[]): KeyPath[] {
  const maps = new Set(
    group.flatMap(({ file, location }) => (file || !location ? [] : [location])),
  );
  const elsewhere = group
    .filter(({ file }) => file)
    .flatMap(({ edits = [], rules }) => (rules ? rulePaths(rules) : edits.map(({ path }) => path)));
  // Whether a map is empty shows only if all of it is read.
  const pruned = group.flatMap(({ edits = [] }) => edits.flatMap(({ prunes = [] }) => prunes));
  return [...[...maps].flatMap(pathsToRead), ...elsewhere, ...pruned];
}

/** Agents that share a map plan alike, and the first of them writes the entry. */
function editsOf(steps: Step[], view: ConfigView): Edit[] {
  const edits = new Map<string, Edit>();
  for (const edit of steps.flatMap((step) => step.edits ?? [])) {
    const key = JSON.stringify(edit.path);
    if (!edits.has(key)) edits.set(key, edit);
  }
  const rules = steps.flatMap((step) => step.rules ?? []);
  return ruleEdits(view.get, rules, edits);
}

function stateOf(step: Step, config: FileChange, changed: Map<string, EntryChange>): StateEdit[] {
  const { state = [], parks, location, result, edits } = step;
  const { before, source } = changed.get(JSON.stringify(edits?.at(-1)?.path)) ?? {};
  if (!parks || !location) return [...state, ...layoutEdits(step, config, before)];
  const parked = { entry: before as JsonObject, source, patch: config.patch };
  return [...state, stateEdit(location, result.name, 'parked', parked)];
}

function changedMeanwhile(step: Step): CodedError {
  const message = `${step.result.name} in ${fileOf(step).path} was changed while this command ran.`;
  return new CodedError('config-changed', message, {
    hint: 'That change was kept. Run the command again.',
  });
}

export function diffOf({ file, entries, createdFile }: FileChange, steps: Step[] = []): FileDiff {
  const typedAt = new Map(
    steps.flatMap(({ edits = [], typed }) => edits.map(({ path }) => [path, typed])),
  );
  return {
    file: file.path,
    format: file.format,
    created: createdFile,
    entries: entries.map(({ path, before, after }) => {
      const { spec, declared } = typedAt.get(path) ?? {};
      const redactor = createRedactor(spec, { declared, shown: spec && settingsOf(spec) });
      return { path, before: redactor.entry(before), after: redactor.entry(after) };
    }),
  };
}
