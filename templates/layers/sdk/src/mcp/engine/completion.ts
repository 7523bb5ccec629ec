import type {
  CompleteRequestParams,
  CompleteResult,
  McpServer,
} from '@modelcontextprotocol/server';
import type { Catalog } from '../catalog.ts';
import type { Handler } from '../context.ts';
import { ErrorCode } from '../jsonrpc.ts';
import { endingIn, type Invoke, isProtocolError } from './invoke.ts';
import type { Registrable } from './registration.ts';

/** The protocol's limit. */
const MAX_VALUES = 100;

/** The SDK's own completers are not told who asks, so middleware could not refuse for them. */
export function serveCompletions(server: McpServer, catalog: Catalog, invoke: Invoke): void {
  server.server.use('completion/complete', async (request, sdk, next) => {
    const { ref, argument, context } = (request.params ?? {}) as Partial<CompleteRequestParams>;
    const owner = ref && (ownerOf(catalog, ref) as Registrable | undefined);
    const completer = Object.entries(owner?.complete ?? {}).find(
      ([name]) => name === argument?.name,
    )?.[1];
    if (!owner || !completer || typeof argument?.value !== 'string') {
      return Promise.resolve(next(request, sdk)).catch((error) => {
        if (isProtocolError(error) && error.code === ErrorCode.methodNotFound) return toResult([]);
        throw error;
      });
    }
    const handler: Handler<Record<string, string>> = {
      name: owner.name,
      scopes: owner.scopes,
      run: ({ [argument.name]: typed = '', ...given }, context) => completer(typed, given, context),
    };
    const kind = owner.uri ? 'resource' : 'prompt';
    const args = { ...context?.arguments, [argument.name]: argument.value };
    return invoke(handler, { kind, method: 'completion/complete', args }, sdk, endingIn(toResult));
  });
}

function ownerOf(catalog: Catalog, ref: CompleteRequestParams['ref']): object | undefined {
  if (ref.type === 'ref/prompt') return catalog.prompts.get(ref.name);
  return [...catalog.resources.values()].find(({ uri }) => uri === ref.uri);
}

function toResult(all: string[]): CompleteResult {
  const values = all.slice(0, MAX_VALUES).map(String);
  return { completion: { values, total: all.length, hasMore: all.length > values.length } };
}
