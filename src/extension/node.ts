import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { pathWithin } from '../core/paths.ts';
import { lastingPaths } from '../sources/lasting-paths.ts';
import { findProgram } from '../system/programs.ts';

export interface EditorProgram {
  executable: string;
  /** The folder of its application files. */
  root: string;
  isElectron: boolean;
}

/** The editor's own runtime is either no plain Node at all, or gone with its next update. */
export function findNode(setting: string, host: Host, editor: EditorProgram): string {
  const executable = realpathSync(editor.executable);
  const onPath = [...lastingPaths('node', host)];
  const other = onPath.find((file) => realpathSync(file) !== executable);
  // An editor installed with npm runs on the user's own Node, which may be the only one there is.
  const isBundled = editor.isElectron || pathWithin(dirname(realpathSync(editor.root)), executable);
  const node = setting
    ? findProgram(setting, host)
    : (other ?? (isBundled ? undefined : onPath[0]));
  if (node) return node;
  const message = setting ? `${setting} is not a program.` : "Node.js is not on the editor's PATH.";
  throw new CodedError('missing-program', message, {
    hint: "Install Node.js 20.19 or later and restart the editor, or give its path in this extension's nodePath setting.",
  });
}
