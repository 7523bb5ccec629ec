import { isAbsolute } from 'node:path';
import { groupBy } from '../core/group-by.ts';
import type { ServerSpec } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import { showValue } from '../core/values.ts';
import type { Registered } from '../install/inventory.ts';
import { type Finding, quotedList, warningFinding } from '../probe/findings.ts';
import { baseCommand, programOf } from '../sources/program.ts';
import { behaviourOf } from '../state/trust.ts';

type Active = Registered & { spec: ServerSpec };

/** One server under two names in an agent, and one name that agents take for different servers. */
export function duplicates(entries: Registered[]): Map<Registered, Finding[]> {
  const active = entries.filter(
    (one): one is Active => Boolean(one.spec) && one.state === 'on' && !one.shadowedBy,
  );
  const found = new Map<Registered, Finding[]>();
  const add = (entry: Registered, message: string, hint: string, evidence?: string[]): void => {
    const finding = warningFinding('duplicate', message, hint, evidence);
    found.set(entry, [...(found.get(entry) ?? []), finding]);
  };

  const twins = groupBy(active, ({ location, spec }) => location.agent.id + behaviourOf(spec));
  for (const [first, ...others] of twins) {
    for (const other of others) {
      const message = `It is the same server as ${quotedList([first.name])}, so the model gets each tool twice.`;
      add(other, message, `Remove one of the two, as with mcp-install remove ${other.name}`);
    }
  }

  // A project may well use a name of the user's for a server of its own.
  for (const namesakes of groupBy(active, ({ name, location }) => `${location.scope} ${name}`)) {
    const known = namesakes.filter((one) => meaningOf(one));
    const meanings = groupBy(known, (one) => meaningOf(one) ?? '');
    if (meanings.length < 2) continue;
    const evidence = meanings.map((alike) => {
      const agents = listOf([...new Set(alike.map(({ location }) => location.agent.name))]);
      return `${agents}: ${meaningOf(alike[0])}`;
    });
    const hint = 'Register the right one again with --force, or give the other a name of its own.';
    for (const one of known) add(one, 'The name stands for different servers.', hint, evidence);
  }
  return found;
}

/** The package, image, origin or file behind an entry, where agents would all write it alike. */
function meaningOf({ spec, location }: Active): string | undefined {
  if (spec.transport !== 'stdio') return URL.parse(showValue(spec.url))?.origin;
  const { kind, id } = programOf([spec.command, ...spec.args].map(showValue));
  if (['npm', 'pypi', 'image', 'url', 'module'].includes(kind)) return id;
  if (kind === 'script') return isAbsolute(id) && !id.includes('$') ? id : undefined;
  return kind === 'program' && location.scope === 'user' ? baseCommand(id) : undefined;
}
