const EVERY_MS = 200;

let last = Date.now();

/** Call it in long synchronous loops: Ctrl-C is an event and a lock's heartbeat a timer. */
export async function yieldIfDue(signal?: AbortSignal): Promise<void> {
  if (Date.now() - last > EVERY_MS) {
    await new Promise((resume) => setTimeout(resume, 1));
    last = Date.now();
  }
  signal?.throwIfAborted();
}
