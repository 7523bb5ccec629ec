import { openDocument } from '../../config/document.ts';
import { editDocument } from '../../config/edit.ts';
import { isObject, sameJson } from '../../config/tree.ts';
import type { Json, JsonObject } from '../../config/types.ts';
import type { GeneratedFile } from '../files.ts';

type Value = Json | undefined;

const NPM_SECTIONS = ['dependencies', 'devDependencies'];
const NPM_VERSION = /^(?:[~^=]|>=)?(\d+(?:\.\d+)*)$/;
const PYTHON_PIN = /^([\w.-]+)==([\d.]+)$/;
const PYTHON_REQUIREMENT = /^([\w.-]+)(\[.*?\])?\s*(?:[=~>]=\s*([\d.]+)$)?/;

/** The three versions of a settings file: as we wrote it, as we would now, and as it is. */
export interface Versions {
  path: string;
  written: JsonObject;
  wanted: JsonObject;
  before: Buffer;
}

/** Carries our changes into the file. Comments, layout and the owner's own values stay. */
export async function settingsChange(
  { path, written, wanted, before }: Versions,
  overrides: JsonObject = {},
): Promise<{ files: GeneratedFile[]; notes: string[] }> {
  const keys = Object.keys({ ...written, ...wanted, ...overrides });
  const format = path.endsWith('.toml') ? 'toml' : 'json';
  const opened = [...keys, ...NPM_SECTIONS].map((key) => [key]);
  const document = await openDocument({ path, format }, before, opened);
  const present = document.value;
  const notes: string[] = [];
  const keep = (at: string[], ours: Value): void => {
    const advice =
      ours === undefined ? 'we no longer set it' : `ours is now ${JSON.stringify(ours)}`;
    notes.push(`Kept your ${at.join('.')} in ${path}; ${advice}.`);
  };
  const [from, to] = [written, wanted].map((it) =>
    path === 'package.json' ? sortedAs(present, it) : it,
  );
  const merged = { ...(mergeValues(from, to, present, keep) as JsonObject), ...overrides };
  const edits = Object.keys({ ...from, ...to, ...overrides }).map((key) => ({
    path: [key],
    value: merged[key],
  }));
  const edited = editDocument(document, edits);
  return { files: edited ? [{ path, content: Buffer.concat(edited.bytes), before }] : [], notes };
}

/** Our package.json, with each package in the section where the owner has it. */
function sortedAs(present: JsonObject, ours: JsonObject): JsonObject {
  const packagesIn = (file: JsonObject, section: string): JsonObject =>
    isObject(file[section]) ? file[section] : {};
  const sections: Record<string, JsonObject> = {};
  for (const section of NPM_SECTIONS) {
    for (const [name, version] of Object.entries(packagesIn(ours, section))) {
      const home =
        [section, ...NPM_SECTIONS].find((it) => name in packagesIn(present, it)) ?? section;
      sections[home] = { ...sections[home], [name]: version };
    }
  }
  return { ...ours, ...sections };
}

/** A three-way merge. `keep` is told of each value that both sides changed. */
export function mergeValues(
  written: Value,
  wanted: Value,
  present: Value,
  keep: (at: string[], ours: Value) => void,
  at: string[] = [],
): Value {
  if (sameJson(written, wanted) || sameJson(present, wanted)) return present;
  const isPackage = NPM_SECTIONS.includes(at[0] ?? '');
  // The owner's code may import a package that ours no longer does.
  if (isPackage && wanted === undefined) return present;
  if (isObject(wanted) && isObject(present)) {
    const old = isObject(written) ? written : {};
    const entries = Object.keys({ ...present, ...wanted })
      .map((key) => [key, mergeValues(old[key], wanted[key], present[key], keep, [...at, key])])
      .filter(([, value]) => value !== undefined);
    return Object.fromEntries(entries);
  }
  if (Array.isArray(wanted) && Array.isArray(present)) {
    const keepItem = (name: string, ours: string): void => keep([...at, name], ours);
    return mergeLists(Array.isArray(written) ? written : [], wanted, present, keepItem);
  }
  if (sameJson(present, written)) return wanted;
  // What the owner deleted stays deleted.
  if (present === undefined) return undefined;
  const [theirs, ours] = [present, wanted].map((it) => NPM_VERSION.exec(String(it))?.[1]);
  if (isPackage && isOlder(theirs, ours)) return wanted;
  keep(at, wanted);
  return present;
}

/** By item, where a Python pin stands for its package. */
function mergeLists(
  written: Json[],
  wanted: Json[],
  present: Json[],
  keep: (name: string, ours: string) => void,
): Json[] {
  const lacking =
    (list: Json[]) =>
    (item: Json): boolean =>
      !list.some((other) => sameJson(item, other));
  const dropped = written.filter(lacking(wanted)).filter((item) => !PYTHON_PIN.test(String(item)));
  const merged = present.filter(lacking(dropped));
  for (const item of wanted.filter(lacking(written)).filter(lacking(present))) {
    const [, name, version] = PYTHON_PIN.exec(String(item)) ?? [];
    const listed = merged.map((other) => PYTHON_REQUIREMENT.exec(String(other)) ?? []);
    const index = name ? listed.findIndex(([, other = '']) => isSamePackage(other, name)) : -1;
    const [, spelling, extras = '', theirs] = listed[index] ?? [];
    // At the end, since a comment in the list stays at its position.
    if (index < 0) merged.push(item);
    else if (isOlder(theirs, version)) merged[index] = `${spelling}${extras}==${version}`;
    else keep(String(name), String(item));
  }
  return merged;
}

function isSamePackage(a: string, b: string): boolean {
  const normalised = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');
  return normalised(a) === normalised(b);
}

function isOlder(a: string | undefined, b: string | undefined): boolean {
  return !!a && !!b && a.localeCompare(b, 'en', { numeric: true }) < 0;
}
