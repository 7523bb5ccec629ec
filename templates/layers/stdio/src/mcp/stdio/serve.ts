import type { Catalog } from '../catalog.ts';
import { CLEAN_UP_MS, exitWhenIdle } from '../exit.ts';
import { settlesWithin, stopServices } from '../services.ts';
import { requireTransport } from '../settings.ts';
import { Connection } from './connection.ts';
import { attachEngine } from './engine.ts';
import { readLines } from './lines.ts';
import { closeOutput, onOutputLost, writeLine } from './output.ts';

/** Serves one client on stdin and stdout, and exits when that client has gone. */
export function serve(catalog: Catalog): void {
  requireTransport('stdio');
  const connection = new Connection(writeLine, (send) => attachEngine(catalog, send));
  let stopping: Promise<void> | undefined;

  async function stop(): Promise<void> {
    process.stdin.destroy();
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
    line: (text) => connection.receive(text),
    tooLong: (start, end) => connection.refuse(start, end),
    end: () => connection.drain(finish),
  });
}
