import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { foldersOf } from '../agents/folders.ts';
import { AGENTS } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import { isObject } from '../config/tree.ts';
import type { FileChange } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import { DAMAGE_HINT, parseState } from './folder.ts';
import type { JournalStep, Parked, StateChange, StateEdit } from './types.ts';

// Reads what 0.1.0 stored: parked.json, trusted.json, deployed.json and journal lines, at version 1.

interface Format1 {
  parked?: Record<string, Record<string, Parked>>;
  trusted?: Record<string, string>;
  deployed?: Record<string, Record<string, Omit<Location, 'agent'> & { agent: string }>>;
}

export function readFormat1(files: string[], host: Host): StateEdit[] {
  return files.filter(existsSync).flatMap((file) => {
    const text = new TextDecoder().decode(readFileSync(file)).trim() || '{}';
    return parseState(text, file, DAMAGE_HINT, (stored) => editsOf(stored, host));
  });
}

function editsOf({ parked = {}, trusted = {}, deployed = {} }: Format1, host: Host): StateEdit[] {
  const edits: StateEdit[] = [];
  for (const [key, entries] of Object.entries(parked)) {
    for (const [name, value] of Object.entries(entries)) {
      if (!isObject(value?.entry)) throw new Error(`the parked entry ${name} is incomplete`);
      edits.push({ name, project: projectOfMap(key, host), part: 'parked', key, value });
    }
  }
  for (const [key, label] of Object.entries(trusted)) {
    const [, name = label, project] = /^(.*?) in (.*)$/s.exec(label) ?? [];
    edits.push({ name, project, part: 'trusted', key, value: true });
  }
  for (const [name, sites] of Object.entries(deployed)) {
    for (const [key, { agent, scope, file, root }] of Object.entries(sites)) {
      const value = { agent, scope, format: file.format, deployment: name };
      edits.push({ name, project: projectOfMap(key, host) ?? root, part: 'entries', key, value });
    }
  }
  return edits;
}

/** Version 1 did not record the project, so the file's place tells. */
function projectOfMap(id: string, host: Host): string | undefined {
  const [file, key] = JSON.parse(id) as [string, string[]];
  if (key.length > 2) return key[1];
  if (AGENTS.some((agent) => agent.userFiles(foldersOf(host)).includes(file))) return undefined;
  const endings = AGENTS.flatMap(({ projectFiles = [], projectFolder, local }) => [
    ...projectFiles,
    ...(projectFolder ? [`${projectFolder}/${basename(file)}`] : []),
    ...(local && 'file' in local ? [local.file] : []),
  ]).map((path) => join('/', path));
  const [longest] = endings.filter((it) => file.endsWith(it)).sort((a, b) => b.length - a.length);
  return longest && file.slice(0, -longest.length);
}

export function stepFromFormat1(
  step: JournalStep & { parked?: FileChange },
  host: Host,
): JournalStep {
  const { parked, ...rest } = step;
  const state = parked?.entries.map(({ path: [, key, name], before, after }) => {
    const project = projectOfMap(key as string, host);
    return { name, project, part: 'parked', key, before, value: after } as StateChange;
  });
  return { ...rest, state };
}
