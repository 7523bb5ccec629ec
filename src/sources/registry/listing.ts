import * as z from 'zod/mini';
import { CodedError } from '../../core/errors.ts';
import type { Host } from '../../core/host.ts';
import { containerEngine } from '../image.ts';
import type { SourceRequest } from '../types.ts';
import { plainText } from './client.ts';

// A server.json, as far as we read it. All of it is a stranger's text.

/** What may go in an argument, a variable or a header: no line break, and nothing that steers a terminal. */
const word = z.string().check(z.maxLength(4096), z.regex(/^[^\p{Cc}\p{Bidi_Control}]*$/u));
const value = z.pipe(z.union([word, z.number(), z.boolean()]), z.transform(String));
const list = <Item extends z.ZodMiniType>(item: Item): z.ZodMiniOptional<z.ZodMiniArray<Item>> =>
  z.optional(z.array(item).check(z.maxLength(200)));

const variable = z.object({
  description: z.optional(
    z.pipe(
      z.string(),
      z.transform((text: string) => plainText(text)),
    ),
  ),
  value: z.optional(value),
  default: z.optional(value),
  choices: list(value),
  format: z.optional(word),
  isRequired: z.optional(z.boolean()),
  isSecret: z.optional(z.boolean()),
});
const variables = z.optional(z.record(word, variable));
const input = z.extend(variable, {
  type: z.optional(word),
  name: z.optional(word),
  valueHint: z.optional(word),
  isRepeated: z.optional(z.boolean()),
  variables,
});
const environmentVariable = z.extend(input, { name: word.check(z.regex(/^[A-Za-z_][\w.-]*$/)) });
const header = z.extend(input, { name: word.check(z.regex(/^[\w-]+$/)) });

const listedPackage = z.object({
  registryType: word,
  identifier: word,
  registryBaseUrl: z.optional(word),
  version: z.optional(word),
  fileSha256: z.optional(word),
  transport: z.optional(z.object({ type: word })),
  runtimeArguments: list(input),
  packageArguments: list(input),
  environmentVariables: list(environmentVariable),
});
const remote = z.object({
  type: z.optional(word),
  url: word.check(z.regex(/^(https?:\/\/|\{)/)),
  headers: list(header),
  variables,
});
const listing = z.object({
  name: word,
  version: z.optional(value),
  websiteUrl: z.optional(word),
  packages: list(listedPackage),
  remotes: list(remote),
});

export type Input = z.infer<typeof input>;
export type ListedPackage = z.infer<typeof listedPackage>;
export type Remote = z.infer<typeof remote>;
export type Listing = z.infer<typeof listing>;

/** One way to run a server. `via` is a package's type, or a remote's transport. */
export type Offer = { via: string } & (
  | { package: ListedPackage; remote?: undefined }
  | { remote: Remote; package?: undefined }
);

/** `shown` names it in errors. */
export function parseListing(json: unknown, shown: string): Listing {
  const parsed = listing.safeParse(withoutNulls(json, 0));
  if (parsed.success) return parsed.data;
  const path = plainText(parsed.error.issues[0]?.path.join('.'));
  throw unusable(shown, `${path ? `its ${path}` : 'it'} does not follow the registry's schema`);
}

/** Some registries write null for what is left out. */
function withoutNulls(json: unknown, depth: number): unknown {
  if (typeof json !== 'object' || !json || depth > 8) return json;
  if (Array.isArray(json)) return json.map((item) => withoutNulls(item, depth + 1));
  const members = Object.entries(json).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([key, it]) => [key, withoutNulls(it, depth + 1)]));
}

export function unusable(shown: string, reason: string, website?: string): CodedError {
  return new CodedError('bad-server-json', `Cannot register ${shown}: ${reason}.`, {
    hint: `Register the server's URL, .mcpb file or command instead.${website ? ` Its publisher points to ${website}` : ''}`,
  });
}

const SYSTEMS = { darwin: /darwin|mac|osx|apple/, linux: /linux/, win32: /(?<!dar)win/ };
const PROCESSORS = { x64: /x64|x86.64|amd64/, arm64: /arm64|aarch64/ };

/** A publisher with a bundle for each machine says which is which only in the file's name. */
export function fitsMachine(address: string, platform: string, arch: string): boolean {
  const name = address.replace(/^.*\//, '').toLowerCase();
  const fits = (all: Record<string, RegExp>, own: string): boolean => {
    const isNamed = ({ source }: RegExp): boolean =>
      new RegExp(`(^|[^a-z])(${source})(os|dows)?([^a-z]|$)`).test(name);
    return Boolean(all[own] && isNamed(all[own])) || !Object.values(all).some(isNamed);
  };
  return fits(SYSTEMS, platform) && fits(PROCESSORS, arch);
}

/** What the user asks for, else what they had `before`, else what is likeliest to work here. */
export function chooseOffer(
  { packages = [], remotes = [] }: Listing,
  before: string | undefined,
  request: SourceRequest,
  host: Host,
): Offer | undefined {
  const local = packages.filter(
    ({ registryType, identifier, transport }) =>
      (transport?.type ?? 'stdio') === 'stdio' &&
      (registryType !== 'mcpb' || fitsMachine(identifier, host.platform, process.arch)),
  );
  const offers: Offer[] = [
    ...local.map((it) => ({ via: it.registryType, package: it })),
    ...remotes.map((it) => ({ via: it.type === 'sse' ? 'sse' : 'http', remote: it })),
  ];
  const wantsRemote = request.transport || Object.keys(request.headers ?? {}).length > 0;
  const order = [
    ...(wantsRemote ? [request.transport ?? before, 'http', 'sse'] : []).filter(isRemote),
    ...[before, 'npm', 'pypi', containerEngine(request, host) && 'oci'],
    ...['http', 'sse', 'mcpb', 'oci'],
  ];
  return order.map((via) => offers.find((offer) => offer.via === via)).find(Boolean);
}

function isRemote(via: string | undefined): boolean {
  return via === 'http' || via === 'sse';
}
