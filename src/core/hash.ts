import type { Hash } from 'node:crypto';

/** node:crypto is loaded on first use: it would add a tenth to a command that hashes nothing. */
export function sha256(): Hash {
  return process.getBuiltinModule('node:crypto').createHash('sha256');
}
