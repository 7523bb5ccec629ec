import type { Catalog } from '../catalog.ts';
import { Connection } from './connection.ts';
import { attachEngine } from './engine.ts';
import { readLines } from './lines.ts';
import { closeOutput, onOutputLost, writeLine } from './output.ts';

/** How long a client that has stopped reading can delay the end. */
const GRACE_MS = 1000;

/** Serves one client on stdin and stdout, and exits when that client has gone. */
export function serve(catalog: Catalog): void {
  const connection = new Connection(writeLine, (send) => attachEngine(catalog, send));
  let stopping = false;

  async function stop(): Promise<void> {
    if (stopping) return;
    stopping = true;
    await connection.close();
    await closeOutput();
    // A tool may have left a timer or socket open.
    process.exit();
  }

  function interrupt(): void {
    setTimeout(() => process.exit(), GRACE_MS);
    void stop();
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
    end: () => connection.drain(stop),
  });
}
