import { DocumentCache } from '../config/document.ts';
import { groupBy } from '../core/group-by.ts';
import type { Host } from '../core/host.ts';
import { sum } from '../core/objects.ts';
import { readAccess } from '../install/tool-access.ts';
import { tokensFor } from '../probe/tokens.ts';
import type { CheckedEntry } from './entry-findings.ts';

/** What one agent's connected servers add to the model's context here, less the hidden tools. */
export interface AgentTokens {
  agent: string;
  tools: number;
  tokens: number;
}

export async function tokensByAgent(entries: CheckedEntry[], host: Host): Promise<AgentTokens[]> {
  const reading = { host, documents: new DocumentCache() };
  const costs: AgentTokens[] = [];
  for (const entry of entries) {
    const { status, verification, location } = entry;
    if (status !== 'connected' || !verification) continue;
    const { offers } = await readAccess(entry, reading);
    const tools = verification.tools.filter(({ name }) => offers(name));
    const tokens = tokensFor(tools, verification.instructions);
    costs.push({ agent: location.agent.id, tools: tools.length, tokens });
  }
  return groupBy(costs, ({ agent }) => agent).map((own) => ({
    agent: own[0].agent,
    tools: sum(own.map(({ tools }) => tools)),
    tokens: sum(own.map(({ tokens }) => tokens)),
  }));
}
