import { FetchError } from './errors.ts';

const LONGEST_MS = 5000;

/** For work on HTML from a stranger, which can be written so that it takes hours to parse. */
export function inTime<T>(work: () => T): T {
  const { runInNewContext } = process.getBuiltinModule('node:vm');
  try {
    // Not a sandbox: this is the one way to put a time limit on synchronous work.
    return runInNewContext('work()', { work }, { timeout: LONGEST_MS });
  } catch (error) {
    const message = 'The page is too tangled to convert. Lower max_bytes, or set format to raw.';
    throw new FetchError('UNSUPPORTED_CONTENT', message, error);
  }
}
