import type { AddonTarget, ComputedFile } from '../addon.ts';
import { digestOf } from './ledger.ts';

/** Collects the files that are absent, or still as an earlier import left them. */
export class Writer {
  readonly files: ComputedFile[] = [];
  readonly kept: string[] = [];
  readonly digests: Record<string, string>;
  readonly #target: AddonTarget;

  constructor(target: AddonTarget, digests: Record<string, string>) {
    this.#target = target;
    this.digests = { ...digests };
  }

  add(path: string, content: string): boolean {
    const present = this.#target.read(path);
    const digest = digestOf(content);
    if (present !== undefined && ![digest, this.digests[path]].includes(digestOf(present))) {
      this.kept.push(path);
      return false;
    }
    this.files.push({ path, content, ifExists: 'replace' });
    this.digests[path] = digest;
    return true;
  }
}
