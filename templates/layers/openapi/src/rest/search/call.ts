import { type ToolContext, ToolError } from '../../mcp/index.ts';
import { describeIssues } from '../../mcp/schema.ts';
import { callApi } from '../call.ts';
import { apiError } from '../errors.ts';
import { exactNumbers } from '../input.ts';
import type { Api, ApiRequest, ApiResult } from '../types.ts';
import type { Operation, Operations } from './operations.ts';
import { validatorFor } from './validator.ts';

type Arguments = Record<string, unknown>;

export interface Access {
  api: Api;
  operations: Operations;
  /** False for a tool that claims to be read-only, whatever the operations file holds. */
  allowWrites: boolean;
}

/** Checks the arguments as a tool of its own would, and sends the operation's request. */
export async function callOperation(
  { api, operations, allowWrites }: Access,
  { operation: name, arguments: args = {} }: { operation: string; arguments?: Arguments },
  context: Pick<ToolContext, 'signal'>,
): Promise<ApiResult> {
  const operation = await operations.get(name);
  if (!operation.readOnly && !allowWrites) {
    throw apiError(
      'WRITE_NOT_ALLOWED',
      `${operation.name} can change data, and this tool only reads.`,
    );
  }
  const checked = await exactNumbers(validatorFor(operation.input))['~standard'].validate(args);
  if (checked.issues) {
    throw new ToolError(
      'INVALID_INPUT',
      `Invalid arguments for ${operation.name}: ${describeIssues(checked.issues)}. ` +
        'Describe the operation to see what it takes.',
    );
  }
  return callApi(api, context, requestFor(operation, checked.value as Arguments));
}

function requestFor({ request, continuation }: Operation, args: Arguments): ApiRequest {
  const { parameters, body } = request;
  const bodyFrom = (from: string | Record<string, string>): unknown =>
    typeof from === 'string'
      ? args[from]
      : Object.fromEntries(Object.entries(from).map(([field, name]) => [field, args[name]]));
  return {
    ...request,
    parameters: parameters.map(({ argument, ...rest }) => ({ ...rest, value: args[argument] })),
    body: body && { ...body, value: bodyFrom(body.from) },
    ...(continuation && { continueAt: args[continuation] as string | undefined }),
  };
}
