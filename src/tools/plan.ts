import { CodedError, expected, usageError } from '../core/errors.ts';
import { passesFilter } from '../core/server.ts';
import { suggest } from '../core/suggest.ts';
import { listOf } from '../core/text.ts';
import { entriesNamed, type Inventory, unreadableSteps } from '../install/inventory.ts';
import { type Plan, type Step, skipped, stepAt } from '../install/plan.ts';
import { withRules } from '../install/rule-steps.ts';
import type { Session } from '../install/session.ts';
import { readAccess } from '../install/tool-access.ts';
import { quote, quotedList } from '../probe/findings.ts';
import { rulesOf } from '../state/tool-records.ts';
import { isTrusted, untrusted } from '../state/trust.ts';
import { approvalForm, approvingInEntry, isSafeInRule } from './approve.ts';
import { limitEntry, type Server } from './limit.ts';
import { isReadOnly, type Offer, type Offers } from './offers.ts';
import type { ToolsRequest } from './types.ts';

export const READ_ONLY = 'read-only';

export async function planTools(
  request: ToolsRequest,
  inventory: Inventory,
  offers: Offers,
  session: Session,
): Promise<Plan> {
  const { name } = request;
  const servers = entriesNamed(name, inventory).filter((it): it is Server => Boolean(it.spec));
  const notes = checkNames(request, servers.map(offers));
  const steps: Step[] = [];
  for (const server of servers) {
    const own = await planEntry(server, request, offers(server), steps, session).catch(expected);
    steps.push(...(own instanceof CodedError ? [skipped(stepAt(server, 'skipped'), own)] : own));
  }
  return {
    command: `tools ${name}`,
    steps: [...steps, ...unreadableSteps(name, inventory)],
    notes: [...notes, ...(request.approve ? lackingApproval(servers) : [])],
    // A limit that one agent lacks is no success.
    isStrict: true,
  };
}

/** A mistyped name would hide nothing. Returns a note if no server could be asked. */
function checkNames(request: ToolsRequest, offers: (Offer | CodedError)[]): string[] {
  const { name, only = [], deny = [], approve = [] } = request;
  const named = [...only, ...deny, ...approve.filter((tool) => tool !== READ_ONLY)];
  const both = deny.find((tool) => only.includes(tool) || approve.includes(tool));
  if (both !== undefined) {
    throw usageError('usage', `${quote(both)} is to be both hidden and offered.`, 'Name it once.');
  }
  const [failure] = offers;
  if (failure instanceof CodedError && offers.every((it) => it instanceof CodedError)) {
    const [cause] = failure.message.split('\n');
    return named.length > 0 ? [`The names of the tools were not checked: ${cause}`] : [];
  }
  const known = new Set(offers.flatMap(namesIn));
  const unknown = named.find((tool) => !known.has(tool));
  if (unknown === undefined) return [];
  const hint = suggest(unknown, [...known]);
  throw usageError('unknown-tool', `${name} has no tool named ${quote(unknown)}.`, hint);
}

function namesIn(offer: Offer | CodedError): string[] {
  return offer instanceof CodedError ? [] : offer.tools.map(({ name }) => name);
}

async function planEntry(
  server: Server,
  request: ToolsRequest,
  offer: Offer | CodedError,
  earlier: Step[],
  session: Session,
): Promise<Step[]> {
  const { only, deny, approve, reset, trust } = request;
  const { installations, host } = session;
  if ((only ?? deny ?? approve) && !trust && !isTrusted(server, installations, host)) {
    throw untrusted(server);
  }
  const limited = await limitEntry(server, request, session);
  const { filter } = limited;
  if (offer instanceof CodedError && offer.code === 'needs-sign-in' && !server.launched) {
    refuseBridge(server, limited.copy ?? limited.step);
  }
  const ours = (kind: 'deny' | 'approve'): string[] =>
    rulesOf(server, kind, installations)?.rules.map(({ tool }) => tool) ?? [];
  // The user's own rules stay, and an approval must not take the place of one.
  const { denies } = await readAccess(server, session);
  const lifted = limited.deny ? ours('deny') : [];
  const isOffered = (tool: string): boolean =>
    passesFilter(filter, tool) && (!denies(tool) || lifted.includes(tool));

  const form = approvalForm(server.location);
  const asked = form ? askedApprovals(approve, offer) : [];
  const approved = [...(reset ? [] : ours('approve')), ...asked.filter(isSafeInRule)].filter(
    isOffered,
  );
  const { agent } = server.location;
  const hidden = (approve ?? []).filter((tool) => asked.includes(tool) && !isOffered(tool));
  const unsafe = asked.filter((tool) => !isSafeInRule(tool));
  const kept = (only ?? (reset ? namesIn(offer) : [])).filter(
    (tool) => !isOffered(tool) && passesFilter(limited.ours, tool),
  );
  const notes = [
    hidden.length > 0 && `Hidden, and so not approved: ${quotedList(hidden)}.`,
    unsafe.length > 0 && `Not approved, as a rule could misread the name: ${quotedList(unsafe)}.`,
    kept.length > 0 &&
      `${agent.name} goes on hiding ${quotedList(kept)}, by a setting that this does not change.`,
  ].filter((note) => note !== false);

  // Nothing else about the entry is news.
  const { timeoutMs, ...result } = limited.step.result;
  const launching = server.launched ? [] : (limited.step.notes ?? []);
  const step = { ...limited.step, result, notes: [...launching, ...notes] };
  const isInEntry = form && !form.files;
  const steps = await withRules(
    isInEntry ? approvingInEntry(step, server, form, approved, session) : step,
    server,
    { ...(limited.deny && { deny: limited.deny }), ...(!isInEntry && { approve: approved }) },
    earlier,
    session,
  );
  return limited.copy ? [{ ...limited.copy, limit: undefined }, ...steps] : steps;
}

/** The agent's own sign-in does not reach a server that is behind the launcher. */
function refuseBridge({ name, location }: Server, { state = [] }: Step): void {
  if (!state.some(({ part, value }) => part === 'launched' && value)) return;
  const message = `${location.agent.name} needs the launcher for this limit, which is not signed in to ${name}.`;
  throw new CodedError('needs-sign-in', message, {
    hint: `Run mcp-install login ${name}, then this again.`,
  });
}

/** By name, so that a tool which a later version marks as read-only is not among them. */
function askedApprovals(approve: readonly string[] = [], offer: Offer | CodedError): string[] {
  if (offer instanceof CodedError) {
    if (approve.includes(READ_ONLY)) throw offer;
    return [...approve];
  }
  return offer.tools
    .filter((it) => approve.includes(it.name) || (approve.includes(READ_ONLY) && isReadOnly(it)))
    .map(({ name }) => name);
}

function lackingApproval(servers: Server[]): string[] {
  const lacking = servers.filter(({ location }) => !approvalForm(location));
  const names = lacking.map(({ location: { agent, scope } }) =>
    scope === 'user' ? agent.name : `${agent.name} (${scope})`,
  );
  const where = listOf([...new Set(names)], Infinity);
  return where
    ? [`Nothing is approved in ${where}: no setting there approves one tool of one server.`]
    : [];
}
