import { entryPath, pathsToRead } from '../agents/entries.ts';
import type { Agent, Location } from '../agents/types.ts';
import { editConfig } from '../config/file.ts';
import type {
  ConfigFile,
  ConfigView,
  Edit,
  FileChange,
  Json,
  KeyPath,
  WriteOptions,
} from '../config/types.ts';
import { asCodedError, type CodedError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Context } from '../core/host.ts';
import { createRedactor, type Redactor } from '../secrets/redactor.ts';
import { type Journal, openJournal, type Step } from '../state/journal.ts';
import { editParked, type Parked, parkedEdit } from '../state/parked.ts';
import { type Action, type FileDiff, failureOf, type Report, type Result } from './report.ts';

export interface Decision {
  action: Action;
  edits: Edit[];
  notes?: string[];
  timeoutMs?: number;
  /** The edits hold a credential, so the file becomes its owner's alone. */
  isPrivate?: boolean;
  /** For the diff of these edits. */
  redactor?: Redactor;
  /** `removed` parks what the edits remove. Otherwise the new parked copy, or `none`. */
  parked?: 'removed' | 'none' | Parked;
}

/** One change to one server of one agent, decided from the file as it is under the lock. */
export interface Operation {
  name: string;
  location: Location;
  /** Who it is for, where that agent only reads the location's file. */
  agent?: Agent;
  /** What to open, where that is not the location's map. */
  opens?: { file: ConfigFile; path: KeyPath };
  /** It tidies up after another operation, and is not reported. */
  quiet?: boolean;
  /** May run more than once. A coded error skips this operation alone. */
  decide(view: ConfigView): Decision | Promise<Decision>;
}

export interface Applied<Op extends Operation = Operation> {
  operation: Op;
  decision?: Decision;
  error?: CodedError;
}

/** One command: everything it writes is undone together. A dry run has no journal. */
export interface Run {
  context: Context;
  journal?: Journal;
  report: Report;
}

export function startRun(command: string, context: Context, dryRun = false): Run {
  return {
    context,
    journal: dryRun ? undefined : openJournal(command, context.host),
    report: { dryRun, results: [], deployments: [], changes: [], notes: [] },
  };
}

/** Adds what became of some operations to the report. */
export function record({ report }: Run, applied: Applied[]): void {
  for (const { operation, decision, error } of applied) {
    if (!operation.quiet) report.results.push(resultOf({ operation, decision, error }));
    report.notes.push(...(decision?.notes ?? []));
  }
}

/** `isNamed`: the user chose the agents, so skipping any of them is a failure. */
export function finishRun({ report }: Run, isNamed: boolean): Report {
  const failure = failureOf(report.results, isNamed);
  return { ...report, notes: [...new Set(report.notes)], ...(failure && { failure }) };
}

/** A whole command made of operations alone. */
export async function applyPlan(
  command: string,
  operations: Operation[],
  context: Context,
  { dryRun }: { dryRun?: boolean } = {},
): Promise<Report> {
  const run = startRun(command, context, dryRun);
  record(run, await apply(run, operations));
  return finishRun(run, true);
}

/** Opens and writes each file once. A file that fails skips its own operations and no others. */
export async function apply<Op extends Operation>(
  run: Run,
  operations: Op[],
): Promise<Applied<Op>[]> {
  const all = operations.map((operation): Applied<Op> => ({ operation }));
  for (const group of groupBy(all, ({ operation }) => fileOf(operation).path)) {
    try {
      run.context.signal?.throwIfAborted();
      await applyToFile(run, group);
    } catch (cause) {
      const error = expected(cause);
      for (const applied of group) Object.assign(applied, { error, decision: undefined });
    }
  }
  return all;
}

function fileOf({ opens, location }: Operation): ConfigFile {
  return (opens ?? location).file;
}

/** Lets a cancellation or a bug through, and returns any other error. */
export function expected(cause: unknown): CodedError {
  const error = asCodedError(cause);
  if (error.kind === 'cancelled' || error.code === 'unexpected') throw error;
  return error;
}

async function applyToFile(run: Run, group: Applied[]): Promise<void> {
  const { context, journal, report } = run;
  const [{ operation: first }] = group as [Applied];
  const file = fileOf(first);
  let pending: Step[] = [];
  const announce = (step: Step): void => {
    journal?.add(step);
    pending.push(step);
  };
  const park = (edits: Edit[], results: Result[] = []): Promise<void> =>
    editParked(context.host, edits, (parked) => journal?.add({ parked, results }));

  const results = (): Result[] =>
    group.filter(({ operation, decision }) => decision && !operation.quiet).map(resultOf);

  const options: WriteOptions = {
    dryRun: !journal,
    signal: context.signal,
    newFileMode: !first.opens && first.location.scope === 'project' ? 0o644 : 0o600,
    // An entry is parked before it leaves its file, so that a kill in between loses nothing.
    async beforeWrite(config): Promise<void> {
      await park(group.flatMap((applied) => parkingOf(applied, config)));
      announce({ config, results: results() });
    },
  };
  const retract = (): void => {
    for (const step of pending) journal?.retract(step);
    pending = [];
  };
  const decide = async (view: ConfigView): Promise<Edit[]> => {
    retract();
    const edits = await decideAll(group, view);
    options.ownerOnly = group.some(({ decision }) => decision?.isPrivate);
    return edits;
  };

  const change = await editConfig(file, pathsOf(group), decide, options).catch((error) => {
    retract();
    throw error;
  });
  if (journal)
    await park(
      group.flatMap((applied) => parkingOf(applied)),
      change ? [] : results(),
    );
  else if (change) report.changes.push(diffOf(change, group));
}

function pathsOf(group: Applied[]): KeyPath[] {
  const opened = new Set(group.map(({ operation }) => operation.opens ?? operation.location));
  return [...opened].flatMap((place) => ('path' in place ? [place.path] : pathsToRead(place)));
}

/** Agents that share a map decide alike, and the first of them writes the entry. */
async function decideAll(group: Applied[], view: ConfigView): Promise<Edit[]> {
  const edits = new Map<string, Edit>();
  for (const applied of group) {
    try {
      Object.assign(applied, { error: undefined, decision: await applied.operation.decide(view) });
    } catch (cause) {
      Object.assign(applied, { error: expected(cause), decision: undefined });
    }
    for (const edit of applied.decision?.edits ?? []) {
      const key = JSON.stringify(edit.path);
      if (!edits.has(key)) edits.set(key, edit);
    }
  }
  return [...edits.values()];
}

/** The parking that goes before the file's `change` or, without one, after it. */
function parkingOf({ operation, decision }: Applied, change?: FileChange): Edit[] {
  const { location, name } = operation;
  const parked = decision?.parked;
  if (!parked || (parked === 'removed') !== Boolean(change)) return [];
  if (parked !== 'removed')
    return [parkedEdit(location, name, parked === 'none' ? undefined : parked)];
  const path = JSON.stringify(entryPath(location, name));
  const { before, source } = change?.entries.find((one) => JSON.stringify(one.path) === path) ?? {};
  return [parkedEdit(location, name, { entry: before, source } as Parked)];
}

function resultOf({ operation, decision, error }: Applied): Result {
  const { name, location, agent = location.agent } = operation;
  return {
    name,
    agent: agent.id,
    scope: location.scope,
    file: fileOf(operation).path,
    action: decision?.action ?? 'skipped',
    ...(decision?.timeoutMs && agent.timeout && { timeoutMs: decision.timeoutMs }),
    ...(error && { reason: error }),
  };
}

export function diffOf({ file, entries, createdFile }: FileChange, made: Applied[] = []): FileDiff {
  const redactorAt = new Map(
    made.flatMap(
      ({ decision }) => decision?.edits.map(({ path }) => [path, decision.redactor]) ?? [],
    ),
  );
  const mask = (value: Json | undefined, path: KeyPath): Json | undefined =>
    (redactorAt.get(path) ?? createRedactor()).entry(value);
  return {
    file: file.path,
    format: file.format,
    created: createdFile,
    entries: entries.map(({ path, before, after }) => ({
      path,
      before: mask(before, path),
      after: mask(after, path),
    })),
  };
}
