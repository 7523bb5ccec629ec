import { isUtf8 } from 'node:buffer';
import { fragmentsIn } from '../assemble.ts';
import { extend } from '../extend.ts';
import type { GeneratedFile, ReadFile } from '../files.ts';
import { type Assembly, sectionLines } from './assembly.ts';
import { type GenerationRecord, lineDigests } from './record.ts';

/** Files of independent rules, which get our new ones whatever else was edited. */
const RULES = /^\.(gitignore|gitattributes|dockerignore)$/;

/** Replaces our sections of a README and the like, each one unless it was edited. */
export async function sectionChanges(
  base: GenerationRecord,
  { record, pieces, contents }: Assembly,
  read: ReadFile,
): Promise<{ files: GeneratedFile[]; kept: string[] }> {
  const files: GeneratedFile[] = [];
  const kept = new Set<string>();
  for (const [path, wanted] of Object.entries(record.sections)) {
    const written = base.sections[path] ?? {};
    const changed = Object.keys({ ...written, ...wanted }).filter(
      (it) => written[it] !== wanted[it],
    );
    const before = read(path);
    if (changed.length === 0) continue;
    if (!before) {
      if (!base.sections[path]) files.push({ path, content: contents.get(path) ?? '' });
      continue;
    }
    if (!isUtf8(before) || before.includes(0)) {
      kept.add(path);
      continue;
    }

    const ours = fragmentsIn(pieces.filter((piece) => piece.path === path));
    const [, mark = '', body = ''] = /^(\ufeff?)(.*)$/s.exec(before.toString()) ?? [];
    const lines = body.split(/\r?\n/);
    for (const order of changed.filter((it) => written[it])) {
      const text = ours.find((fragment) => fragment.order === order)?.text;
      const fresh = wanted[order] && text ? sectionLines(path, text) : [];
      if (!replaceSection(path, lines, String(written[order]).split(' '), fresh)) kept.add(path);
    }
    const replaced = Buffer.from(mark + lines.join(body.includes('\r\n') ? '\r\n' : '\n'));
    const added = ours.filter(({ order }) => !written[order]);
    const extended = await extend(added, () => replaced, ours);
    const content = extended.files[0]?.content ?? replaced;
    if (!before.equals(Buffer.from(content))) files.push({ path, content, before });
  }
  return { files, kept: [...kept] };
}

/** Edits `lines`. False if the section is left as its owner has it. */
function replaceSection(path: string, lines: string[], old: string[], fresh: string[]): boolean {
  const present = lineDigests(lines);
  const indexOf = (digests: string[]): number =>
    present.findIndex((_, start) => digests.every((digest, at) => present[start + at] === digest));
  const digests = lineDigests(fresh);
  const [oldAt, freshAt] = [indexOf(old), fresh.length > 0 ? indexOf(digests) : -1];
  // An upgrade that was killed may have done it already, and the new text may hold the old.
  if (freshAt >= 0 && (oldAt < 0 || fresh.length > old.length)) return true;
  if (oldAt >= 0) {
    lines.splice(oldAt, old.length, ...fresh);
    return true;
  }
  if (!RULES.test(path)) return false;
  const known = new Set([...old, ...present]);
  const missing = fresh.filter((_, at) => !known.has(String(digests[at])));
  lines.splice(lines.at(-1) === '' ? -1 : lines.length, 0, ...missing);
  return true;
}
