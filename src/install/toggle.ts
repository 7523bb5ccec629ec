import { existsSync } from 'node:fs';
import { entryPath, seedEdits } from '../agents/entries.ts';
import { type OffSwitch, offSwitch } from '../agents/off-switch.ts';
import { sameJson } from '../config/tree.ts';
import type { ConfigView } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { secretsOf } from '../secrets/detect.ts';
import { stateEdit } from '../state/installations.ts';
import { execute } from './commit.ts';
import {
  entriesNamed,
  type Inventory,
  notSelected,
  type Registered,
  readInventory,
  unreadableSteps,
} from './inventory.ts';
import { type Step, skipped, stepAt } from './plan.ts';
import type { Report } from './report.ts';
import type { NameRequest } from './requests.ts';
import { namedAgents } from './selection.ts';
import { type Session, withSession } from './session.ts';

/** Uses the agent's own switch where it has one, and otherwise parks the entry. */
export function toggleServer(
  request: NameRequest,
  { off }: { off: boolean },
  context: Context,
): Promise<Report> {
  const command = `${off ? 'disable' : 'enable'} ${request.name}`;
  return withSession(command, request, context, async (session) => {
    const { name } = request;
    const { host } = session;
    const inventory = await readInventory(request, host, session);
    const entries = entriesNamed(name, inventory);
    if (entries.length === 0)
      throw parkedElsewhere(name, session) ?? (await notSelected(name, inventory, host));
    const steps = entries.flatMap((entry) =>
      (off ? disabling : enabling)(entry, inventory, session),
    );
    const isStrict = Boolean(namedAgents(request)) || 'entries';
    return execute(
      { command, steps: [...steps, ...unreadableSteps(name, inventory)], notes: [], isStrict },
      session,
    );
  });
}

function disabling(
  registered: Registered,
  inventory: Inventory,
  { host, installations }: Session,
): Step[] {
  const { name, location, entry, state } = registered;
  if (state === 'parked') return [stepAt(registered, 'unchanged')];
  const own = offSwitch(location, name, host);
  // A switch for this project alone would leave a user-scope server running in all the others.
  if (own && !(own.thisProjectOnly && location.scope === 'user'))
    return [turning(registered, own, true, inventory)];
  const path = entryPath(location, name);
  const earlier = installations.parkedAt(location, name);
  const overwritten = `This replaces another ${name} that was disabled earlier: mcp-install undo brings that back.`;
  return [
    stepAt(registered, 'disabled', {
      edits: [{ path, value: undefined }],
      expects: [{ path, value: entry }],
      parks: true,
      notes: earlier && !sameJson(earlier.entry, entry) ? [overwritten] : [],
    }),
  ];
}

function enabling(
  registered: Registered,
  inventory: Inventory,
  { host, installations }: Session,
): Step[] {
  const { name, location, spec, state } = registered;
  const unblocking = (registered.blocks ?? []).map(({ file, edit, before }) =>
    stepAt(registered, 'enabled', {
      file,
      edits: [edit],
      expects: [{ path: edit.path, value: before }],
    }),
  );
  const parked = state === 'parked' && installations.parkedAt(location, name);
  if (!parked) {
    const own = offSwitch(location, name, host);
    const step = own ? turning(registered, own, false, inventory) : stepAt(registered, 'unchanged');
    const isIdle = step.result.action === 'unchanged' && unblocking.length > 0;
    return isIdle ? unblocking : [step, ...unblocking];
  }
  const path = entryPath(location, name);
  const view = inventory.views.get(location.file.path) as ConfigView;
  const step = stepAt(registered, 'enabled', {
    edits: [
      ...seedEdits(location, view),
      { path, value: parked.entry, source: parked.source, patch: parked.patch },
    ],
    expects: [{ path }],
    state: [stateEdit(location, name, 'parked')],
    isPrivate: spec && location.scope !== 'project' && secretsOf(spec).length > 0,
  });
  return [step, ...unblocking, ...unlisting(registered, inventory, host)];
}

function turning(registered: Registered, own: OffSwitch, off: boolean, { views }: Inventory): Step {
  const { name, location, entry } = registered;
  const { path, thisProjectOnly } = own;
  const file = thisProjectOnly ? own.file : undefined;
  const view = views.get(own.file.path) as ConfigView | CodedError;
  if (view instanceof CodedError) return skipped(stepAt(registered, 'skipped', { file }), view);
  const current = view.get(path);
  if (own.isOff(current) === off) return stepAt(registered, 'unchanged', { file });
  return stepAt(registered, off ? 'disabled' : 'enabled', {
    file,
    edits: [{ path, value: own.turned(current, off) }],
    expects: [
      thisProjectOnly
        ? { path, value: current }
        : { path: entryPath(location, name), value: entry },
    ],
  });
}

/** Takes the name off the agent's list of servers that are off, if it keeps one. */
export function unlisting(registered: Registered, inventory: Inventory, host: Host): Step[] {
  const own = offSwitch(registered.location, registered.name, host);
  if (!own?.thisProjectOnly) return [];
  const step = turning(registered, own, false, inventory);
  // Other names may be leaving the list too, and only the first edit of it is made.
  const drop = [{ path: own.path as string[], item: registered.name }];
  return [{ ...step, rules: step.edits?.[0]?.value ? { drop } : undefined, quiet: true }];
}

/** A project that moved to another disk, or was cloned again, cannot be recognised. */
function parkedElsewhere(name: string, { installations }: Session): CodedError | undefined {
  const lost = installations
    .named(name)
    .find(({ project, parked }) => parked && project && !existsSync(project));
  if (!lost?.project) return undefined;
  return new CodedError(
    'not-registered',
    `${name} was disabled in ${lost.project}, which is no longer there.`,
    {
      hint: `Its entry is kept. Move the project back, or make that folder again, and run mcp-install enable ${name} there.`,
    },
  );
}
