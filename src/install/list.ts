import { whyNoServer } from '../agents/problems.ts';
import type { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { createRedactor, type ShownServer } from '../secrets/redactor.ts';
import { placementOf, type Registered, readInventory, unreadableFiles } from './inventory.ts';
import type { Placement } from './report.ts';
import type { Selection } from './requests.ts';
import { provenanceReader } from './versions.ts';

/** One entry, with references as `${NAME}` and credentials masked. */
export type ListedServer = Placement &
  ShownServer & {
    name: string;
    /** Where its code came from, if we installed it or it names an exact version. */
    source?: string;
    version?: string;
    enabled: boolean;
    /** It is switched off by being kept out of the agent's file. */
    parked: boolean;
    /** The entry runs it through the launcher. */
    launcher?: true;
    /** The same agent's entry of this name that wins over it. */
    shadowedBy?: Placement;
  };

export interface Listing {
  servers: ListedServer[];
  /** Entries that name a server, but no command or URL that their agent takes from the file. */
  others: (Placement & { name: string; problem: string })[];
  unreadable: (Placement & { error: CodedError })[];
}

export async function listServers(selection: Selection, host: Host): Promise<Listing> {
  const inventory = await readInventory(selection, host);
  const masked = new Map<string, ShownServer>();
  const provenanceOf = provenanceReader(inventory, host);
  return {
    servers: inventory.entries.flatMap((entry) => {
      const { source, version } = provenanceOf(entry) ?? {};
      return listed(entry, masked).map((it) => (source ? { ...it, source, version } : it));
    }),
    others: inventory.entries.flatMap(({ name, location, entry, spec }) => {
      const problem = !spec && whyNoServer(location.agent, entry);
      return problem ? [{ name, ...placementOf(location), problem }] : [];
    }),
    unreadable: unreadableFiles(inventory),
  };
}

/** Masking is the costly part, and most servers are the same in every agent. */
function listed(entry: Registered, masked: Map<string, ShownServer>): ListedServer[] {
  const { name, location, spec, state, shadowedBy, launched } = entry;
  if (!spec) return [];
  const key = JSON.stringify(spec);
  const shown = masked.get(key) ?? createRedactor(spec).server();
  masked.set(key, shown);
  const status = { enabled: state === 'on', parked: state === 'parked' };
  const shadow = shadowedBy && { shadowedBy: placementOf(shadowedBy) };
  return [
    {
      name,
      ...placementOf(location),
      ...status,
      ...shown,
      ...shadow,
      ...(launched && { launcher: true }),
    },
  ];
}
