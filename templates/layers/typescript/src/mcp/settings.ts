import { ConfigError } from './errors.ts';

const DEFAULT_CALL_TIMEOUT_MS = 5 * 60_000;
/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MIN_SECRET_LENGTH = 32;

export interface Settings {
  callTimeoutMs: number;
  stateSecret: string | undefined;
}

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const callTimeoutMs = Number(env.MCP_CALL_TIMEOUT_MS || DEFAULT_CALL_TIMEOUT_MS);
  if (!Number.isInteger(callTimeoutMs) || callTimeoutMs < 1) {
    throw new ConfigError('MCP_CALL_TIMEOUT_MS must be a number of milliseconds, such as 90000.');
  }
  const stateSecret = env.MCP_STATE_SECRET || undefined;
  if (stateSecret && (stateSecret.length < MIN_SECRET_LENGTH || stateSecret === env.MCP_API_KEY)) {
    throw new ConfigError(
      `MCP_STATE_SECRET must have at least ${MIN_SECRET_LENGTH} characters and differ from ` +
        'MCP_API_KEY, which clients know. Make one with: openssl rand -hex 32',
    );
  }
  return { callTimeoutMs: Math.min(callTimeoutMs, LONGEST_TIMER_MS), stateSecret };
}

/** `mcp-install` has started this server only to see that it answers. */
export function isVerifying(): boolean {
  return process.env.MCP_VERIFY === '1';
}

/** The last of `--stdio` and `--http`, so that a flag after `npm start --` beats the script's. */
export function askedTransport(args = process.argv): 'stdio' | 'http' | undefined {
  const flag = args.findLast((arg) => arg === '--stdio' || arg === '--http');
  return flag && (flag === '--http' ? 'http' : 'stdio');
}

export function requireTransport(served: 'stdio' | 'http'): void {
  const asked = askedTransport() ?? served;
  if (asked === served) return;
  throw new ConfigError(`This server has no ${asked}. Run: create-mcp-server add ${asked}`);
}

/** A setting that is ignored would leave its user believing that it is in force. */
export function refuseSettings(names: string[], feature: 'http' | 'oauth'): void {
  const name = names.find((one) => process.env[one]?.trim());
  if (!name) return;
  throw new ConfigError(
    `${name} is set, but this server has no ${feature}. Unset it, or run: create-mcp-server add ${feature}`,
  );
}
