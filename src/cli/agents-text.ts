import { findAgent } from '../agents/registry.ts';
import type { Placement } from '../install/report.ts';

const MOST_SHOWN = 3;

/** `Claude Code, Codex (project), Cursor +2` */
export function agentsText(places: Pick<Placement, 'agent' | 'scope'>[]): string {
  const labels = places.map(
    ({ agent, scope }) => findAgent(agent).name + (scope === 'user' ? '' : ` (${scope})`),
  );
  const rest = labels.length - MOST_SHOWN;
  return labels.slice(0, MOST_SHOWN).join(', ') + (rest > 0 ? ` +${rest}` : '');
}
