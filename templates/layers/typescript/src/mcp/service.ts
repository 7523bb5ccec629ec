import { describeError, isToolError, ToolError, ToolErrorCode } from './errors.ts';
import { log } from './log.ts';
import { type Managed, services } from './services.ts';
import { isVerifying } from './settings.ts';

export interface ServiceDefinition<T> {
  /** What errors and logs call it, such as `database`. */
  name?: string;
  /**
   * If it throws, it must first close whatever it has opened: `stop` is not called. The cause is
   * logged, and the client sees only a code such as ECONNREFUSED, unless it is a ToolError. It has
   * no time limit, so give the driver one. Once started it is not restarted, so return something
   * that reconnects, such as a pool.
   */
  start(): T | Promise<T>;
  /**
   * Once all have stopped, the process ends when it has nothing left to do, or after 1 s, which is
   * all that your own handler of SIGTERM or stdin's end gets. An uncaught exception stops nothing.
   */
  stop?(value: T): unknown;
}

export interface Service<T> {
  /**
   * What `start` returned. Starts the service unless it is running or starting. Call it in a tool,
   * middleware or another service's `start`: at the top of a file, it fails verification.
   */
  get(): Promise<T>;
}

/** A resource that calls share, such as a database. Define it at the top level of a module. */
export function defineService<T>(definition: ServiceDefinition<T>): Service<T> {
  const { name } = definition;
  const label = name ? `The service ${name}` : 'A service that this server needs';
  let running: Promise<T> | undefined;
  let stopped = false;

  async function start(): Promise<T> {
    try {
      await service.mayStart;
      const value = await definition.start();
      // Behind the services that it has just used, so that it stops before them.
      if (services.delete(service)) services.add(service);
      return value;
    } catch (error) {
      running = undefined;
      log('error', 'service_failed', { service: name, error: describeError(error) });
      throw isToolError(error) ? error : startFailure(label, error);
    }
  }

  const service: Managed & Service<T> = {
    name,
    async get() {
      if (isVerifying()) {
        const message = `${label} does not start during verification. Call get() in a tool, not at the top of a file.`;
        throw new ToolError(ToolErrorCode.unavailable, message);
      }
      if (stopped) {
        const message = `${label} has been stopped, as the server is reloading or ending.`;
        throw new ToolError(ToolErrorCode.unavailable, message, { retryable: true });
      }
      running ??= start();
      return running;
    },
    async stop() {
      stopped = true;
      const started = running;
      running = undefined;
      // A start that fails has been logged, and leaves nothing to stop.
      await started?.then(
        (value) => definition.stop?.(value),
        () => {},
      );
    },
  };
  services.add(service);
  return { get: service.get };
}

/** A driver's message may hold a password, so the client gets only a code such as ECONNREFUSED. */
function startFailure(label: string, cause: unknown): ToolError {
  const { code } = Object(cause);
  const reason = typeof code === 'string' && /^[A-Z\d_]{1,40}$/.test(code) ? ` (${code})` : '';
  const message =
    `${label} could not start${reason}. The next call tries again. ` +
    "The cause is in the server's log (stderr).";
  return new ToolError(ToolErrorCode.unavailable, message, { retryable: true, cause });
}
