import type { Agent, Location } from '../agents/types.ts';
import {
  DEFAULT_TIMEOUT_MS,
  type ServerSpec,
  settingsOf,
  TIMEOUT_VARIABLE,
} from '../core/server.ts';
import type { Value } from '../core/values.ts';
import type { Incoming } from './incoming.ts';
import type { Base } from './kept-settings.ts';
import type { Session } from './session.ts';
import { serverWritten, type WrittenServer, writeServer } from './write-server.ts';

/** A default must not replace what an earlier registration gave. */
export function keepingChoices(
  spec: ServerSpec,
  old: ServerSpec,
  unchosen: string[] = [],
): ServerSpec {
  // Nor must a reference hide what the entry's env file sets.
  const isInFile = (name: string): boolean =>
    'envFile' in old && typeof settingsOf(spec)[name] !== 'string';
  const isOpen = (name: string): boolean =>
    !(unchosen.includes(name) && (name in settingsOf(old) || isInFile(name)));
  const rest = Object.fromEntries(
    Object.entries(settingsOf(spec)).filter(([name]) => isOpen(name)),
  );
  return spec.transport === 'stdio' ? { ...spec, env: rest } : { ...spec, headers: rest };
}

function ownLimit(spec: ServerSpec | undefined): number | undefined {
  const limit = spec?.transport === 'stdio' ? Number(spec.env[TIMEOUT_VARIABLE]) : 0;
  return Number.isInteger(limit) && limit > 0 ? limit : undefined;
}

/** The timeout is the one asked for, else the entry's, else the default; the server's own agrees. */
export function withLimits(
  agent: Agent,
  { spec, generated, kind, keepsTimeout }: Incoming,
  old: ServerSpec | undefined,
  isUpdate: boolean,
): ServerSpec {
  const asked = spec.timeoutMs ?? ownLimit(spec);
  const oldOwn = isUpdate ? ownLimit(old) : undefined;
  const limit = asked ?? old?.timeoutMs ?? oldOwn ?? DEFAULT_TIMEOUT_MS;
  const staysAsWritten =
    isUpdate && !asked && (kind === 'copy' || keepsTimeout || (agent.timeout && old?.timeoutMs));
  const limited = { ...spec, timeoutMs: staysAsWritten ? undefined : limit };
  if (limited.transport !== 'stdio' || !(generated || oldOwn || ownLimit(spec))) return limited;
  return { ...limited, env: { ...limited.env, [TIMEOUT_VARIABLE]: String(limit) } };
}

/** The entry for `spec` on top of `base`, with a reference to each wanted variable that it lacks. */
export function encodeFor(
  location: Location,
  server: Incoming,
  spec: ServerSpec,
  base: Base,
  session: Session,
): WrittenServer {
  const { name } = server;
  let written = writeServer(location, name, spec, base, session);
  if (spec.transport !== 'stdio') return written;
  const present = server.wants?.length ? serverWritten(location.agent, written) : undefined;
  let env: Record<string, Value> = spec.env;
  for (const { variable, required } of server.wants ?? []) {
    if (present?.transport === 'stdio' && (present.envFile || variable in present.env)) continue;
    try {
      const more = { ...env, [variable]: [{ variable }] };
      written = writeServer(location, name, { ...spec, env: more }, base, session);
      env = more;
    } catch (error) {
      if (required) throw error;
    }
  }
  return written;
}
