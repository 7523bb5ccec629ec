import { entryPath } from '../agents/entries.ts';
import { groupBy } from '../core/group-by.ts';
import type { Context } from '../core/host.ts';
import type { Result } from '../core/result.ts';
import { execute } from '../install/commit.ts';
import type { Registered } from '../install/inventory.ts';
import { entryKey, type Plan, type RemovalPlan, type Step, stepAt } from '../install/plan.ts';
import type { Report } from '../install/report.ts';
import type { Selection } from '../install/requests.ts';
import { type Session, withSession } from '../install/session.ts';
import { Journal } from '../state/journal.ts';
import { permitted } from './consent.ts';
import { planPruning } from './deleted-projects.ts';
import { fixEntry, staticFindings } from './entry-rules.ts';
import { type MoveRequest, planMovesToStore } from './plain-credentials.ts';
import { survey } from './survey.ts';
import { needsTrust, planMoves } from './wrong-files.ts';

export interface FixRequest extends Selection, MoveRequest {
  /** Default: every server. */
  name?: string;
  /** Writes and starts nothing. */
  dryRun?: boolean;
  /** The user agrees to start or contact the entries of project files. */
  trust?: boolean;
  /** The user agrees to remove the entries of deleted projects. */
  yes?: boolean;
}

const COMMAND = 'doctor --fix';

export function applyFixes(request: FixRequest, context: Context): Promise<Report> {
  return withSession(COMMAND, request, context, async (session) => {
    const { host } = session;
    const journal = new Journal(COMMAND, host);
    // First, so that no other fix puts them in the journal.
    const secured = await moveCredentials(request, session, journal);
    const { entries, strays, orphans } = await survey(request, host);
    const trusted = await permitted(strays.filter(needsTrust), { host }, request.trust);
    const moves = planMoves(strays.filter((stray) => !needsTrust(stray) || trusted.has(stray)));
    const prunes = orphans.length > 0 && (await agreesToPrune(orphans, request, context));
    const { steps, removals } = await planPruning(prunes ? orphans : [], session);
    const all = [...planCorrections(entries), ...moves, ...steps];
    const fixed = await execute(planOf(all, removals), session, journal);
    return secured ? together(secured, fixed) : fixed;
  });
}

function planOf(steps: Step[], removals?: RemovalPlan[]): Plan {
  return { command: COMMAND, steps, removals, notes: [], isStrict: true };
}

async function moveCredentials(
  request: FixRequest,
  session: Session,
  journal: Journal,
): Promise<Report | undefined> {
  if (!request.store && !session.context.confirm) return undefined;
  const { entries } = await survey(request, session.host);
  const steps = await planMovesToStore(entries, request, session);
  return steps.length > 0 ? execute(planOf(steps), session, journal) : undefined;
}

function together(first: Report, second: Report): Report {
  const isRepeated = (result: Result): boolean =>
    first.results.some(
      (it) =>
        it.name === result.name &&
        it.file === result.file &&
        it.scope === result.scope &&
        it.action === result.action,
    );
  return {
    ...first,
    results: [...first.results, ...second.results.filter((it) => !isRepeated(it))],
    changes: [...first.changes, ...second.changes],
    notes: [...first.notes, ...second.notes],
    failure: first.failure ?? second.failure,
  };
}

/** A missing folder may only be on a disk that is not mounted. */
async function agreesToPrune(
  orphans: Registered[],
  { dryRun, yes }: FixRequest,
  { confirm }: Context,
): Promise<boolean> {
  if (dryRun || yes) return true;
  const lines = orphans.map(({ name, location }) => `  ${name}, in ${location.root}`);
  const question = ['These belong to projects that no longer exist:', ...lines, 'Remove them?'];
  return (await confirm?.(question.join('\n'))) ?? false;
}

/** One step for each entry that can be fixed, however many agents read it. */
function planCorrections(entries: Registered[]): Step[] {
  const fixable = entries.filter(
    ({ state, location, entry }) =>
      state === 'on' && staticFindings(location.agent, entry).some(({ fixed }) => fixed),
  );
  return groupBy(fixable, entryKey).map((group) => {
    const [{ name, location, entry }] = group;
    const path = entryPath(location, name);
    const value = fixEntry(
      group.map((registered) => registered.location.agent),
      entry,
    );
    return stepAt(group[0], 'updated', {
      edits: [{ path, value }],
      expects: [{ path, value: entry }],
    });
  });
}
