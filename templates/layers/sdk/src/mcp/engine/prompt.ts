import type { GetPromptResult, PromptMessage } from '@modelcontextprotocol/server';
import type { Handler } from '../context.ts';
import type { InputRequired } from '../input.ts';
import { type JsonObject, type Schema, toJsonSchema } from '../schema.ts';
import type { Described, Restricted, ToolContext } from '../tool.ts';
import { endingIn } from './invoke.ts';
import { type Completer, listedAs, type Registrable } from './registration.ts';

type Messages = string | PromptMessage[];

export interface Prompt<Args> extends Described, Restricted {
  /** An object of strings, since that is all that a client can send to a prompt. */
  input?: Schema<Args>;
  /** Suggests values for arguments. */
  complete?: { [Name in keyof NoInfer<Args> & string]?: Completer };
  /** Returns the text of one message from the user, a whole conversation, or a question. */
  get(
    args: Args,
    context: ToolContext,
  ): Messages | InputRequired | Promise<Messages | InputRequired>;
}

/** Default-export the result from a file in `src/prompts`. */
export function definePrompt<Args = Record<string, never>>(prompt: Prompt<Args>): Registrable {
  const { name, title, description, icons, _meta, input, complete, scopes } = prompt;
  const handler: Handler<Args> = {
    name,
    input,
    scopes,
    run: (args, context) => prompt.get(args, context),
  };
  // The SDK looks in `shape` for fields that are `completable`.
  const { shape } = (input ?? {}) as { shape?: object };
  const argsSchema = {
    ...listedAs(input ? toJsonSchema(input, 'input') : { type: 'object' }),
    shape,
  };
  const config = { title, description, icons, _meta, argsSchema: argsSchema as Schema };
  return {
    name,
    scopes,
    complete,
    register: (server, invoke) =>
      server.registerPrompt(name, config, (args, sdk) => {
        const asked = { kind: 'prompt', method: 'prompts/get', args: args as JsonObject } as const;
        return invoke(handler, asked, sdk, endingIn(toResult));
      }),
  };
}

function toResult(text: Messages): GetPromptResult {
  if (Array.isArray(text)) return { messages: text };
  if (typeof text !== 'string') throw new Error('The prompt returned neither text nor messages.');
  return { messages: [{ role: 'user', content: { type: 'text', text } }] };
}
