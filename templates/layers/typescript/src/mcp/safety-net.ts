import { describeError } from './errors.ts';
import { log } from './log.ts';

// Whoever reads stderr may go away, and losing the log is no reason to stop.
// Node opens the stream at its first use, and a server that logs nothing starts sooner for it.
const openStderr = Object.getOwnPropertyDescriptor(process, 'stderr')?.get;
let stderr: NodeJS.WriteStream | undefined;
Object.defineProperty(process, 'stderr', {
  get: () => (stderr ??= openStderr?.call(process).on('error', () => {})),
});

// One forgotten `await` in a tool should not end every other call.
process.on('unhandledRejection', (reason) => {
  log('error', 'unhandled_rejection', { error: describeError(reason) });
});

process.on('uncaughtException', (error) => {
  process.stderr.write(`${describeError(error)}\n`);
  process.exit(1);
});
