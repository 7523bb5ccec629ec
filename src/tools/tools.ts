import { DocumentCache } from '../config/document.ts';
import { CodedError, usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { execute } from '../install/commit.ts';
import { entriesNamed, placementOf, readInventory } from '../install/inventory.ts';
import { isChange, RESTART_NOTE, type Report } from '../install/report.ts';
import { withSession } from '../install/session.ts';
import { readAccess } from '../install/tool-access.ts';
import { tokensFor } from '../probe/tokens.ts';
import { isReadOnly, type Offer, type Offers, readOffers } from './offers.ts';
import { planTools, READ_ONLY } from './plan.ts';
import type { AgentTools, ToolsReport, ToolsRequest } from './types.ts';

/** Lists a server's tools and what each agent allows, after making any change that is asked for. */
export async function manageTools(given: ToolsRequest, context: Context): Promise<ToolsReport> {
  const { only, deny, approve } = given;
  const request = {
    ...given,
    only: namesOf(only, 'only'),
    deny: namesOf(deny, 'deny'),
    approve: namesOf(approve, 'approve'),
  };
  const isChanging = Boolean(only ?? deny ?? approve ?? given.reset);
  // Before the lock is taken: a server may be slow, and consent to start one takes the lock itself.
  const offers = await readOffers(request, context);
  const report: Report = isChanging
    ? await change(request, offers, context)
    : { dryRun: false, results: [], deployments: [], changes: [], notes: [] };
  if (report.dryRun) return { ...report, tools: [], tokens: 0, agents: [] };

  const { tools, tokens, agents, problems } = await describe(request, offers, context.host);
  const [problem] = problems;
  if (!isChanging && problem && agents.length === 0) throw problem;
  const isNoneMarked = approve?.includes(READ_ONLY) && !tools.some(({ readOnly }) => readOnly);
  const notes = [
    ...report.notes,
    ...(isNoneMarked && tools.length > 0 ? [`${request.name} marks no tool as read-only.`] : []),
    // With no list at all, the plan has given the cause.
    ...(agents.length > 0 ? problems.map(({ message, hint }) => `${message} ${hint}`) : []),
    ...(report.results.some(isChange) ? [RESTART_NOTE] : []),
  ];
  return { ...report, notes: [...new Set(notes)], tools, tokens, agents };
}

function namesOf(names: readonly string[] | undefined, flag: string): string[] | undefined {
  if (names?.length !== 0) return names && [...new Set(names)];
  throw usageError('usage', `--${flag} takes the names of tools.`, 'Separate them with commas.');
}

function change(request: ToolsRequest, offers: Offers, context: Context): Promise<Report> {
  return withSession(`tools ${request.name}`, request, context, async (session) => {
    const inventory = await readInventory(request, context.host, session);
    return execute(await planTools(request, inventory, offers, session), session);
  });
}

async function describe(
  request: ToolsRequest,
  offers: Offers,
  host: Host,
): Promise<Omit<ToolsReport, keyof Report> & { problems: CodedError[] }> {
  const inventory = await readInventory(request, host);
  const reading = { host, documents: new DocumentCache() };
  const problems = inventory.unreadable.map(({ error }) => error);
  const [agents, lists]: [AgentTools[], Set<Offer>] = [[], new Set()];
  for (const entry of entriesNamed(request.name, inventory)) {
    const offer = offers(entry);
    if (offer instanceof CodedError) {
      problems.push(offer);
      continue;
    }
    lists.add(offer);
    const access = await readAccess(entry, reading);
    const names = offer.tools.map(({ name }) => name);
    problems.push(...access.errors);
    agents.push({
      ...placementOf(entry.location),
      offered: names.filter(access.offers),
      hidden: names.filter((name) => !access.offers(name)),
      approved: names.filter(access.approves),
      tokens: tokensFor(
        offer.tools.filter(({ name }) => access.offers(name)),
        offer.instructions,
      ),
    });
  }
  const byName = new Map([...lists].flatMap(({ tools }) => tools.map((it) => [it.name, it])));
  const tools = [...byName.values()].map((tool) => ({
    name: tool.name,
    tokens: tokensFor([tool]),
    readOnly: isReadOnly(tool),
  }));
  return { tools, tokens: tokensFor([...byName.values()]), agents, problems };
}
