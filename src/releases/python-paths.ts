import { join } from 'node:path';

/** A program of a virtual environment. */
export function inEnvironment(environment: string, program: string): string {
  return process.platform === 'win32'
    ? join(environment, 'Scripts', `${program}.exe`)
    : join(environment, 'bin', program);
}
