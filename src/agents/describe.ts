import { scopesOf } from './locations.ts';
import type { Agent, TimeoutField } from './types.ts';

/** What an agent supports, for people and for `--json`. */
export interface Support {
  scopes: string[];
  transports: string[];
  timeout: Pick<TimeoutField, 'field' | 'unit'> | null;
  startupTimeout: Pick<TimeoutField, 'field' | 'unit'> | null;
  /** How it refers to the variable `V`: in text, or through these fields. */
  references: string[];
  offSwitch: string | null;
  /** Its fields for a working folder, an env file, a tool filter and an OAuth client. */
  otherFields: string[];
}

export function supportOf(agent: Agent): Support {
  const { dialect, syntax, off } = agent;
  const { passed, bearer, headers } = dialect.naming ?? {};
  const limit = (timeout?: TimeoutField): Support['timeout'] =>
    timeout ? { field: timeout.field, unit: timeout.unit } : null;
  return {
    scopes: scopesOf(agent),
    transports: (['stdio', 'http', 'sse'] as const).filter((transport) => dialect[transport]),
    timeout: limit(agent.timeout),
    startupTimeout: limit(agent.startupTimeout),
    references: [passed, syntax?.write('V'), bearer, headers].filter((way) => way !== undefined),
    offSwitch: off ? ('field' in off ? off.field : off.list) : null,
    otherFields: [
      dialect.cwd && 'cwd',
      dialect.envFile && 'envFile',
      ...(dialect.tools?.in ? [dialect.tools.in] : [dialect.tools?.allow, dialect.tools?.deny]),
      dialect.oauth?.in,
    ].filter((field) => typeof field === 'string'),
  };
}

export function evidenceOf({ evidence, version }: Pick<Agent, 'evidence' | 'version'>): string {
  return evidence === 'run' ? `ran ${version}` : `read ${evidence}`;
}
