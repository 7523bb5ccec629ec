import { CodedError } from '../core/errors.ts';
import type { Document } from './document.ts';
import { childOf, isObject, setChild, showPath } from './tree.ts';
import type { Json, JsonObject, KeyPath, Step } from './types.ts';

type Container = JsonObject | Json[];

/** A document's value as edits make it. Only the containers on their paths are copied. */
export class Draft {
  readonly root: JsonObject;
  /** Maps and lists that had to be made to hold a value. */
  readonly createdPaths: KeyPath[] = [];
  private readonly copies = new Set<Json>();
  private readonly file: string;

  constructor({ value, file }: Pick<Document, 'value' | 'file'>) {
    this.root = { ...value };
    this.file = file.path;
  }

  set(path: KeyPath, value: Json | undefined): void {
    let container: Container = this.root;
    for (const [index, step] of path.slice(0, -1).entries()) {
      const child = this.writable(childOf(container, step), path, index + 1);
      setChild(container, step, child);
      container = child;
    }
    setChild(container, path.at(-1) as Step, value);
  }

  private writable(found: Json | undefined, path: KeyPath, depth: number): Container {
    const wantsMap = typeof path[depth] === 'string';
    if (found === undefined) this.createdPaths.push(path.slice(0, depth));
    const child = found ?? (wantsMap ? {} : []);
    if (wantsMap ? !isObject(child) : !Array.isArray(child)) {
      const name = showPath(path.slice(0, depth));
      const shape = wantsMap ? 'a map' : 'a list';
      throw new CodedError('bad-config', `${name} in ${this.file} is not ${shape}.`, {
        hint: `The file was left as it is. Make ${name} ${shape} or delete it, then run the command again.`,
      });
    }
    if (this.copies.has(child)) return child as Container;
    const copy = Array.isArray(child) ? [...child] : { ...(child as JsonObject) };
    this.copies.add(copy);
    return copy;
  }
}
