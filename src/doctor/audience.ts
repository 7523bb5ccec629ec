import type { Launch } from '../core/server.ts';
import { type Finding, isError } from '../probe/findings.ts';
import { HIDDEN_TEXT_HINT } from '../probe/rules/descriptions.ts';
import { isLocal } from '../probe/rules/start.ts';
import { programOf } from '../sources/program.ts';

/** What the user can correct without touching the server's code. The likeliest cause is first. */
const USERS_RULES = [
  'unset-reference',
  'start-failed',
  'needs-sign-in',
  'no-reply',
  'contract-changed',
  'modern-only',
  'http-exposed',
];

/** A package, bundle, image or remote URL: code that whoever runs it does not edit. */
export function isOthersCode(sourceKind: string | undefined, launch: Launch): boolean {
  if (sourceKind === 'folder' || sourceKind === 'script') return false;
  if (sourceKind && !['url', 'command', 'snippet'].includes(sourceKind)) return true;
  if (launch.transport !== 'stdio') return !isLocal(launch.url);
  const { kind } = programOf([launch.command, ...launch.args]);
  return ['npm', 'pypi', 'image', 'url'].includes(kind);
}

/** Splits off the warnings that only a server's author can act on, and that cost its user nothing. */
export function forInstaller(findings: Finding[]): { shown: Finding[]; advice: Finding[] } {
  const own = USERS_RULES.flatMap((rule) => findings.filter((one) => one.rule === rule));
  const rest = findings.filter(({ rule }) => !USERS_RULES.includes(rule));
  const matters = (one: Finding): boolean =>
    isError(one) || one.breaks !== undefined || one.hint === HIDDEN_TEXT_HINT;
  return {
    shown: [...own, ...rest.filter(matters)],
    advice: rest.filter((one) => !matters(one)),
  };
}
