import type { Catalog } from '../catalog.ts';
import { guardChildren } from '../children.ts';
import { ToolError, ToolErrorCode } from '../errors.ts';
import { CLEAN_UP_MS, exitWhenIdle } from '../exit.ts';
import { type RateLimiter, readRateLimit } from '../rate-limit.ts';
import { settlesWithin, stopServices } from '../services.ts';
import { requireTransport } from '../settings.ts';
import { Connection } from './connection.ts';
import { attachEngine } from './engine.ts';
import { Intake } from './intake.ts';
import { readLines } from './lines.ts';
import { closeOutput, onOutputLost, writeLine } from './output.ts';

/** Serves one client on stdin and stdout, and exits when that client has gone. */
export function serve(catalog: Catalog): void {
  requireTransport('stdio');
  const limiter = readRateLimit(0);
  catalog.workload.beforeCall = () => {
    guardChildren();
    if (limiter) checkRate(limiter);
  };
  const connection = new Connection(writeLine, (send) => attachEngine(catalog, send));
  const intake = new Intake(connection);
  let stopping: Promise<void> | undefined;

  async function stop(): Promise<void> {
    process.stdin.destroy();
    intake.close();
    await settlesWithin(Promise.resolve(connection.close()), CLEAN_UP_MS);
    await stopServices();
  }

  /** The client still reads, however slowly, and is owed every byte. */
  async function finish(): Promise<void> {
    stopping ??= stop();
    await stopping;
    await closeOutput();
    exitWhenIdle(0);
  }

  async function interrupt(): Promise<void> {
    stopping ??= stop();
    await stopping;
    exitWhenIdle(0);
  }

  process.once('SIGINT', interrupt).once('SIGTERM', interrupt).once('SIGHUP', interrupt);
  onOutputLost(interrupt);
  if (process.stdin.isTTY) {
    console.error(
      `${catalog.identity.name} is waiting for an MCP client on stdin. Ctrl-C stops it.`,
    );
  }
  readLines(process.stdin, {
    lines: (texts) => intake.add(texts),
    tooLong: (start, end) => intake.add([() => connection.refuse(start, end)]),
    end: () => intake.add([() => connection.drain(finish)]),
  });
}

function checkRate(limiter: RateLimiter): void {
  const retryAfter = limiter.take('stdio', 1);
  if (retryAfter === 0) return;
  const options = { retryable: true, details: { retryAfter } };
  throw new ToolError(ToolErrorCode.rateLimited, limiter.explain(retryAfter), options);
}
