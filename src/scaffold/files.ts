import { CodedError } from '../core/errors.ts';

/** A file that generation produces. */
export interface GeneratedFile {
  /** From the project's root, with `/` on every system. */
  path: string;
  content: string | Uint8Array;
  mode?: number;
  /** What the file holds now, when it is an update of one that exists. */
  before?: Buffer;
}

/** The bytes of a project file, if it exists. */
export type ReadFile = (path: string) => Buffer | undefined;

/** Windows also takes `\` and `:` as separators, drops a final dot, and has a short name for `.git`. */
const UNSAFE_SEGMENT = /^[. ]*$|^(\.git[. ]*|git~1)$|[\\:\p{Cc}\p{Cf}]/iu;

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

export function textOf(content: string | Uint8Array): string {
  return typeof content === 'string' ? content : new TextDecoder().decode(content);
}

export function badTemplate(message: string): CodedError {
  return new CodedError('bad-template', message, {
    hint: 'Correct that in the template, then run the command again.',
  });
}

/** Keeps a file inside the project, and out of `.git`, where it could become a hook. */
export function isSafePath(path: string): boolean {
  return !path.split('/').some((segment) => UNSAFE_SEGMENT.test(segment));
}

export function assertSafePath(path: string): void {
  if (!isSafePath(path)) throw badTemplate(`A template cannot write to "${path}".`);
}
