import {
  type Resource as Listed,
  type ListResourcesResult,
  type ReadResourceResult,
  ResourceNotFoundError,
  ResourceTemplate,
  type ServerContext,
  UriTemplate,
  type Variables,
} from '@modelcontextprotocol/server';
import type { Handler } from '../context.ts';
import { ConfigError } from '../errors.ts';
import type { InputRequired } from '../input.ts';
import { ErrorCode } from '../jsonrpc.ts';
import { isVerifying } from '../settings.ts';
import type { Described, Restricted, ToolContext } from '../tool.ts';
import { endingIn, type Invoke, isProtocolError } from './invoke.ts';
import type { Completer, Registrable } from './registration.ts';

type Body = string | Uint8Array | undefined;

export interface Resource
  extends Described,
    Restricted,
    Pick<Listed, 'mimeType' | 'annotations' | 'size'> {
  /** Such as `docs://guide`, or a template such as `orders://{id}`. */
  uri: string;
  /**
   * For a template: the resources that `resources/list` shows, each with a `uri` and a `name`. It
   * is not called under verification, where no service starts.
   */
  list?(context: ToolContext): Listed[] | Promise<Listed[]>;
  /** For a template: suggests values for its variables. The first 100 are sent. */
  complete?: Record<string, Completer>;
  /** Gets the template's variables. Returns text, bytes, or undefined if there is no such thing. */
  read(
    variables: Record<string, string>,
    context: ToolContext,
  ): Body | InputRequired | Promise<Body | InputRequired>;
}

/** Default-export the result from a file in `src/resources`. */
export function defineResource(resource: Resource): Registrable {
  const { name, uri, scopes, complete, title, description, mimeType } = resource;
  const { icons, annotations, size, _meta } = resource;
  const metadata = { title, description, mimeType, icons, annotations, size, _meta };
  const isTemplate = UriTemplate.isTemplate(uri);
  if (!isTemplate && !URL.canParse(uri)) {
    throw new ConfigError(`The resource ${name} needs a uri with a scheme, such as docs://guide.`);
  }
  if (!isTemplate && (resource.list || complete)) {
    throw new ConfigError(
      `The resource ${name} needs a uri with a {variable} to list or complete.`,
    );
  }
  const pattern = isTemplate ? new UriTemplate(uri) : undefined;
  return {
    name,
    uri,
    scopes,
    matches: pattern && ((asked) => pattern.match(asked) !== null),
    complete,
    register(server, invoke) {
      if (!isTemplate) {
        return server.registerResource(name, uri, metadata, (url, sdk) =>
          read(resource, url, {}, sdk, invoke),
        );
      }
      const template = new ResourceTemplate(uri, {
        // A list may need a service, and none starts during verification.
        list: resource.list && !isVerifying() ? (sdk) => list(resource, sdk, invoke) : undefined,
      });
      return server.registerResource(name, template, metadata, (url, variables, sdk) =>
        read(resource, url, variables, sdk, invoke),
      );
    },
  };
}

function read(
  resource: Resource,
  { href: uri }: URL,
  variables: Variables,
  sdk: ServerContext,
  invoke: Invoke,
): Promise<ReadResourceResult> {
  const { name, scopes, mimeType, _meta } = resource;
  const handler: Handler<Record<string, string>> = {
    name,
    scopes,
    run: (args, context) => resource.read(args, context),
  };
  const toResult = (body: Body): ReadResourceResult => {
    if (body === undefined) throw new ResourceNotFoundError(uri);
    const data =
      typeof body === 'string' ? { text: body } : { blob: Buffer.from(body).toString('base64') };
    return { contents: [{ uri, mimeType, _meta, ...data }] };
  };
  const args = decoded(variables, uri);
  const asked = { kind: 'resource', method: 'resources/read', args, uri } as const;
  return invoke(handler, asked, sdk, endingIn(toResult));
}

function decoded(variables: Variables, uri: string): Record<string, string> {
  try {
    return Object.fromEntries(
      Object.entries(variables).map(([key, value]) => [key, decodeURIComponent(String(value))]),
    );
  } catch {
    throw new ResourceNotFoundError(uri);
  }
}

async function list(
  resource: Resource,
  sdk: ServerContext,
  invoke: Invoke,
): Promise<ListResourcesResult> {
  const { name, scopes } = resource;
  const handler: Handler = { name, scopes, run: (_, context) => resource.list?.(context) };
  const asked = { kind: 'resource', method: 'resources/list', args: {} } as const;
  try {
    const ending = endingIn((listed: Listed[]) => ({ resources: [...listed] }));
    return await invoke(handler, asked, sdk, ending);
  } catch (error) {
    // A caller who is refused one template still gets the rest of the list.
    if (isProtocolError(error) && error.code === ErrorCode.invalidParams) return { resources: [] };
    throw error;
  }
}
