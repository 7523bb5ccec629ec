import { entryPath, seedEdits } from '../agents/entries.ts';
import { type OffSwitch, offSwitch } from '../agents/off-switch.ts';
import { isObject, sameJson } from '../config/tree.ts';
import type { ConfigView } from '../config/types.ts';
import type { Context, Host } from '../core/host.ts';
import { secretsOf } from '../secrets/detect.ts';
import { type Parking, readParking } from '../state/parked.ts';
import { apply, type Decision, finishRun, type Operation, record, startRun } from './apply.ts';
import {
  entriesNamed,
  notSelected,
  type Registered,
  readInventory,
  reportUnreadable,
} from './inventory.ts';
import type { Report } from './report.ts';
import { type NameRequest, namedAgents } from './selection.ts';

const UNCHANGED: Decision = { action: 'unchanged', edits: [] };

/** Uses the agent's own switch where it has one, and otherwise parks the entry. */
export async function toggleServer(
  request: NameRequest,
  { off }: { off: boolean },
  context: Context,
): Promise<Report> {
  const { name } = request;
  const { host } = context;
  const inventory = await readInventory(request, host);
  const entries = entriesNamed(name, inventory);
  if (entries.length === 0) throw await notSelected(name, inventory, host);
  const run = startRun(`${off ? 'disable' : 'enable'} ${name}`, context, request.dryRun);
  const parking = await readParking(host);
  const applied = await apply(
    run,
    entries.flatMap((entry) =>
      off ? [disabling(entry, parking, host)] : enabling(entry, parking, host),
    ),
  );
  record(run, applied);
  reportUnreadable(run, name, inventory);
  return finishRun(run, Boolean(namedAgents(request)) || applied.some(({ error }) => error));
}

function disabling(entry: Registered, parking: Parking, host: Host): Operation {
  const { name, location } = entry;
  const own = offSwitch(location, name, host);
  // A switch for this project alone would leave a user-scope server running in all the others.
  if (own && !(own.thisProjectOnly && location.scope === 'user')) return turning(entry, own, true);
  const path = entryPath(location, name);
  const earlier = parking(location).get(name);
  const isOverwriting = earlier && !sameJson(earlier.entry, entry.entry);
  const overwritten = `This replaces another ${name} that was disabled earlier: mcp-install undo brings that back.`;
  const parks: Decision = {
    action: 'disabled',
    edits: [{ path, value: undefined }],
    parked: 'removed',
    notes: isOverwriting ? [overwritten] : [],
  };
  return { name, location, decide: (view) => (isObject(view.get(path)) ? parks : UNCHANGED) };
}

function enabling(entry: Registered, parking: Parking, host: Host): Operation[] {
  const { name, location, spec } = entry;
  const parked = entry.state === 'parked' && parking(location).get(name);
  if (!parked) {
    const own = offSwitch(location, name, host);
    return [own ? turning(entry, own, false) : { name, location, decide: () => UNCHANGED }];
  }
  const path = entryPath(location, name);
  const decide = (view: ConfigView): Decision => {
    if (view.get(path) !== undefined) return UNCHANGED;
    const edits = [
      ...seedEdits(location, view),
      { path, value: parked.entry, source: parked.source },
    ];
    const isPrivate = spec && location.scope !== 'project' && secretsOf(spec).length > 0;
    return { action: 'enabled', edits, parked: 'none', isPrivate };
  };
  return [{ name, location, decide }, ...unlisting(entry, host)];
}

function turning({ name, location }: Registered, own: OffSwitch, off: boolean): Operation {
  const decide = (view: ConfigView): Decision => {
    const current = view.get(own.path);
    const isGone = !own.thisProjectOnly && !isObject(view.get(entryPath(location, name)));
    if (isGone || own.isOff(current) === off) return UNCHANGED;
    const edits = [{ path: own.path, value: own.turned(current, off) }];
    return { action: off ? 'disabled' : 'enabled', edits };
  };
  return { name, location, opens: own.thisProjectOnly ? own : undefined, decide };
}

/** Takes the name off the agent's list of servers that are off, if it keeps one. */
export function unlisting(entry: Registered, host: Host): Operation[] {
  const own = offSwitch(entry.location, entry.name, host);
  return own?.thisProjectOnly ? [{ ...turning(entry, own, false), quiet: true }] : [];
}
