import { CodedError } from '../core/errors.ts';
import type { ServerSpec } from '../core/server.ts';
import { ignoresFolder } from './fields.ts';
import type { Agent, TransportFields } from './types.ts';

const TRANSPORT_NAMES = { stdio: 'local', http: 'Streamable HTTP', sse: 'SSE' };

/** How the agent states the server's transport. Throws if it refuses that, or the name. */
export function transportFieldsFor(
  agent: Agent,
  name: string,
  { transport }: ServerSpec,
): TransportFields {
  if (agent.reservedNames?.includes(name)) {
    throw new CodedError('reserved-name', `${agent.name} reserves the name "${name}".`, {
      hint: 'Choose another with --name.',
    });
  }
  if (agent.names && !agent.names.test(name)) {
    throw new CodedError('bad-name', `${agent.name} does not accept the name "${name}".`, {
      hint: 'Rename the server, using only letters, digits, _ and -.',
    });
  }
  const fields = agent.dialect[transport];
  if (fields) return fields;
  const message = `${agent.name} takes no ${TRANSPORT_NAMES[transport]} server in its config file.`;
  throw new CodedError('no-transport', message, {
    hint: agent.dialect.http
      ? "Register the server's Streamable HTTP address, which usually ends in /mcp."
      : `Add the URL in ${agent.name}'s own settings, or register a local server.`,
  });
}

export function lacksField(agent: Agent, field: 'cwd' | 'envFile'): CodedError {
  const { name } = agent;
  const cannot = ignoresFolder(agent) ? 'cannot' : 'is not known to';
  return field === 'cwd'
    ? new CodedError('no-cwd', `${name} ${cannot} start a server in a chosen folder.`, {
        hint: 'Leave out "cwd", and give the server absolute paths.',
      })
    : new CodedError(
        'no-env-file',
        `${name} is not known to read variables from an entry's file.`,
        {
          hint: 'Leave out "envFile", and give the variables with --env.',
        },
      );
}
