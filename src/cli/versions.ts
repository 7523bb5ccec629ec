import { printable } from '../core/printable.ts';
import type { VersionStatus } from '../install/report.ts';
import { skipText } from './report.ts';
import { marks } from './style.ts';

const WITHDRAWN = 'It is no longer offered, which often means a fault or malware.';

/** A commit is cut to the length that people quote. */
export function shortVersion(version = ''): string {
  return version.replace(/^([\da-f]{12})[\da-f]{28}$/, '$1');
}

/** What there is to say of a version besides its number. `failure` is printed elsewhere. */
export function standingLines(server: VersionStatus, failure: unknown): string[] {
  const { name, version, status, message, error } = server;
  const reason = message ?? (status === 'withdrawn' ? WITHDRAWN : '');
  const warning = printable(`${name} ${version} is ${status}. ${reason}`).replace(/\s+/g, ' ');
  return [
    ...(status ? [`${marks.warning} ${warning.trim()}`] : []),
    ...(error && error !== failure ? [skipText(name, error)] : []),
  ];
}
