import type { Connection } from './connection.ts';
import { isBehind, onCaughtUp } from './output.ts';

/** Requests that start together, before the size of any of their replies is known. */
const STARTS_PER_TURN = 16;

/** A line, or something to do when its turn comes. */
type Item = string | (() => void);

/** Hands lines to the connection in order, and no faster than the client takes the replies. */
export class Intake {
  readonly #connection: Connection;
  #waiting: Item[] = [];
  #paused = false;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  add(items: Item[]): void {
    this.#waiting = this.#paused ? this.#waiting.concat(items) : items;
    if (!this.#paused) this.#work();
  }

  /** Starts nothing more. */
  close(): void {
    this.#waiting = [];
  }

  #work(): void {
    const connection = this.#connection;
    const most = connection.owed + STARTS_PER_TURN;
    let done = 0;
    for (const item of this.#waiting) {
      if (connection.owed >= most || isBehind()) {
        this.#pause(done);
        return;
      }
      if (typeof item === 'string') connection.receive(item);
      else item();
      done++;
    }
    this.#waiting = [];
  }

  #pause(done: number): void {
    this.#waiting = this.#waiting.slice(done);
    this.#paused = true;
    process.stdin.pause();
    const resume = (): void => {
      this.#paused = false;
      this.#work();
      if (!this.#paused) process.stdin.resume();
    };
    if (isBehind()) onCaughtUp(resume);
    else setImmediate(resume);
  }
}
