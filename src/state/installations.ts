import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { mapId } from '../agents/locations.ts';
import { projectRoot } from '../agents/project-root.ts';
import type { Location } from '../agents/types.ts';
import { isObject } from '../config/tree.ts';
import type { Host } from '../core/host.ts';
import { folderId, pathWithin } from '../core/paths.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import {
  DAMAGE_HINT,
  makePrivateFolder,
  parseState,
  STATE_VERSION,
  stateFolder,
} from './folder.ts';
import type {
  EntryRecord,
  Installation,
  Parked,
  Part,
  SourceRecord,
  StateChange,
  StateEdit,
} from './types.ts';

const PARTS: Part[] = [
  'source',
  'entries',
  'parked',
  'launched',
  'trusted',
  'plain',
  'layout',
  'limits',
  'rules',
  'setup',
];
const FORMAT_1_FILES = ['parked', 'trusted', 'deployed'];
/** The project that an entry's installation belongs to. */
export function projectOfLocation({ scope, key, root }: Location): string | undefined {
  // An agent that keeps local scope in its user file names the project there.
  return scope === 'local' && key.length > 2 ? key[1] : root;
}

export function stateEdit(
  location: Location,
  name: string,
  part: Part,
  value?: StateEdit['value'],
): StateEdit {
  return { name, project: projectOfLocation(location), part, key: mapId(location), value };
}

/** What an entry cannot do without. It is stored before the entry's file is written. */
export function isNeededFirst({ part, value }: StateEdit): boolean {
  return (part === 'parked' || part === 'launched') && value !== undefined;
}

/** Every installation, read once. Only a command that holds the lock may `save`. */
export class Installations {
  private readonly byName = new Map<string, Installation[]>();
  private readonly folder: string;
  private isChanged = false;

  private constructor(host: Host) {
    this.folder = stateFolder(host);
  }

  static async read(host: Host): Promise<Installations> {
    const all = new Installations(host);
    const file = join(all.folder, 'installations.json');
    const stored = existsSync(file)
      ? parseState(new TextDecoder().decode(readFileSync(file)), file, DAMAGE_HINT, checked)
      : [];
    for (const one of stored) all.add(followRename(one, host));
    if (all.format1Files().some(existsSync)) {
      const { readFormat1 } = await import('./migrate.ts');
      all.apply(readFormat1(all.format1Files(), host));
      all.isChanged = true;
    }
    return all;
  }

  get all(): Installation[] {
    return [...this.byName.values()].flat();
  }

  named(name: string): Installation[] {
    return this.byName.get(name) ?? [];
  }

  sourceOf(name: string, project: string | undefined): SourceRecord | undefined {
    return this.holderOf({ name, project, part: 'source', key: 'current' })?.source?.current;
  }

  entryAt(location: Location, name: string): EntryRecord | undefined {
    return this.valueAt(stateEdit(location, name, 'entries')) as EntryRecord | undefined;
  }

  /** One that is also in the agent's file does not count. */
  parkedAt(location: Location, name: string): Parked | undefined {
    return this.valueAt(stateEdit(location, name, 'parked')) as Parked | undefined;
  }

  parkedIn(location: Location): [string, Parked][] {
    const key = mapId(location);
    return this.all.flatMap(({ name, parked }) => (parked?.[key] ? [[name, parked[key]]] : []));
  }

  valueAt(edit: StateEdit): StateEdit['value'] {
    return this.holderOf(edit)?.[edit.part]?.[edit.key];
  }

  /** Those of the edits that would change something, each with what it replaces. */
  changesFor(edits: StateEdit[]): StateChange[] {
    return edits.flatMap((edit) => {
      const { name, project, part, key, value } = edit;
      const before = this.valueAt(edit);
      const isSame = before === value || JSON.stringify(before) === JSON.stringify(value);
      return isSame ? [] : { name, project, part, key, value, before };
    });
  }

  apply(edits: StateEdit[]): void {
    for (const edit of edits) {
      const { name, project, part, key, value } = edit;
      const holder = this.holderOf(edit) ?? this.add({ name, project });
      holder.projectId = (holder.project && folderId(holder.project)) ?? holder.projectId;
      const values: Record<string, unknown> = holder[part] ?? {};
      delete values[key];
      if (value !== undefined) values[key] = value;
      const isEmpty = value === undefined && Object.keys(values).length === 0;
      Object.assign(holder, { [part]: isEmpty ? undefined : values });
      this.isChanged = true;
    }
  }

  save(): void {
    if (!this.isChanged) return;
    // A source is remembered for as long as it is registered somewhere.
    const installations = this.all.filter(
      (one) =>
        one.entries ??
        one.parked ??
        one.launched ??
        one.trusted ??
        one.layout ??
        one.limits ??
        one.setup ??
        one.rules,
    );
    const text = JSON.stringify({ version: STATE_VERSION, installations });
    makePrivateFolder(this.folder);
    writeAtomically(join(this.folder, 'installations.json'), `${text}\n`, { mode: 0o600 });
    for (const file of this.format1Files()) rmSync(file, { force: true });
    this.isChanged = false;
  }

  /** A key names one place, whichever project a command took that place to be in. */
  private holderOf({ name, project, part, key }: StateEdit): Installation | undefined {
    const namesakes = this.named(name);
    const holder =
      part === 'source' || part === 'plain' ? undefined : namesakes.find((one) => one[part]?.[key]);
    return holder ?? namesakes.find((one) => one.project === project);
  }

  private add(installation: Installation): Installation {
    this.byName.set(installation.name, [...this.named(installation.name), installation]);
    return installation;
  }

  private format1Files(): string[] {
    return FORMAT_1_FILES.map((name) => join(this.folder, `${name}.json`));
  }
}

function checked({ installations }: { installations: Installation[] }): Installation[] {
  for (const one of installations) {
    const isWhole = (part: Part): boolean => Object.values(one[part] ?? {}).every(Boolean);
    const hasEntries = Object.values(one.parked ?? {}).every((it) => isObject(it?.entry));
    if (typeof one.name !== 'string' || !PARTS.every(isWhole) || !hasEntries) {
      throw new Error(`the record of ${one.name} is incomplete`);
    }
  }
  return installations;
}

/** A project that was renamed keeps the entries that were parked in it. */
function followRename(installation: Installation, host: Host): Installation {
  const { project, projectId, entries, parked, launched } = installation;
  if (!project || !parked || !projectId || folderId(project) === projectId) return installation;
  const root = projectRoot(host);
  if (folderId(root) !== projectId) return installation;
  const moved = <T>(values: Record<string, T> = {}): Record<string, T> =>
    Object.fromEntries(
      Object.entries(values).map(([id, value]) => {
        const [file, key] = JSON.parse(id);
        const inside = pathWithin(project, file);
        return [inside ? JSON.stringify([join(root, inside), key]) : id, value];
      }),
    );
  const parts = { entries: moved(entries), parked: moved(parked) };
  return { ...installation, project: root, ...parts, launched: launched && moved(launched) };
}
