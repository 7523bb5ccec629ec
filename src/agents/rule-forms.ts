import type { Json } from '../config/types.ts';
import type { Scope } from '../core/server.ts';
import type { Folders } from './folders.ts';

export type RuleKind = 'deny' | 'approve';
/** `root` is the project's, and `checkout` its repository's main one. */
export type FileAt = (at: Folders, root: string, checkout: string) => string;

/**
 * One way in which an agent's settings say something of a tool. `{server}` and `{tool}` stand for
 * the two names. A form without `{tool}` covers all of the server's tools.
 */
export interface RuleForm {
  /** By the entry's scope; `config` is the entry's own file. Absent for a field of the entry. */
  files?: Partial<Record<Scope, 'config' | FileAt>>;
  /** For a scope whose file the agent does not always read: a second scope, whose file gets the rule too. */
  repeatedIn?: Partial<Record<Scope, Scope>>;
  path: string[];
  /** The rule is this item of the list at `path`, or else `value` at `path`. */
  item?: Json;
  value?: Json;
  /** The first item that matches decides, so a new one goes before any wider rule. */
  goesFirst?: boolean;
  /** Keys are patterns, and the last that matches decides. */
  lastKeyWins?: boolean;
  /** The map may be one word, which stands for this key with that value. */
  shorthandFor?: string;
  /** In a name, whatever is no letter, digit or `-` becomes `_`. */
  underscores?: boolean;
  /** Lists without which the agent cannot read the file. */
  needs?: string[][];
  /** It is read and never written, as it does more, or less, than was asked. */
  isInexact?: boolean;
  /** What the user must know when it is written. */
  caveat?: string;
}

export const IN_CONFIG = { user: 'config', project: 'config' } as const;

/** A `permissions` list in the style of Claude Code. */
export function permissionList(list: string, files: RuleForm['files']): RuleForm[] {
  return ['mcp__{server}__{tool}', 'mcp__{server}'].map((item) => ({
    files,
    path: ['permissions', list],
    item,
    underscores: true,
  }));
}

/** OpenCode, and Kilo Code which is a fork of it. */
export const PERMISSION_MAP = {
  deny: [
    permissionKey('deny'),
    // The older way.
    { files: IN_CONFIG, path: ['tools', '{server}_{tool}'], value: false, underscores: true },
  ],
  approve: [permissionKey('allow')],
};

function permissionKey(value: string): RuleForm {
  return {
    files: IN_CONFIG,
    path: ['permission', '{server}_{tool}'],
    value,
    lastKeyWins: true,
    shorthandFor: '*',
    underscores: true,
  };
}

export const AUTO_APPROVE: RuleForm = { path: ['autoApprove'], item: '{tool}' };
export const TRUSTED: RuleForm = { path: ['trust'], value: true };

/** A form that leaves the server's name out of a file's rule hits every server. */
export function namesServer({ files, path, item }: RuleForm): boolean {
  return !files || JSON.stringify([path, item]).includes('{server}');
}

/** The form that says exactly this of one tool, for an entry in this scope. */
export function exactForm(forms: RuleForm[] = [], scope?: Scope): RuleForm | undefined {
  return forms.find(
    (form) =>
      !form.isInexact &&
      namesServer(form) &&
      JSON.stringify([form.path, form.item]).includes('{tool}') &&
      (!form.files || (scope && form.files[scope])),
  );
}
