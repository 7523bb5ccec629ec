import type { JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { nameOfPackage, ownVariable } from '../core/names.ts';
import type { ServerSpec } from '../core/server.ts';
import type { Value } from '../core/values.ts';
import { Answers, concatenate, fill } from './answers.ts';
import { checkPackage, runnerCommand } from './package-runners.ts';
import { commandSpec, serverAsItIs } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

interface Input {
  name?: string;
  type?: 'named' | 'positional';
  description?: string;
  value?: string;
  valueHint?: string;
  default?: string;
  isRequired?: boolean;
  isSecret?: boolean;
  variables?: Record<string, Input>;
}

interface Package {
  registryType: string;
  identifier: string;
  registryBaseUrl?: string;
  version?: string;
  transport?: { type: string };
  runtimeArguments?: Input[];
  packageArguments?: Input[];
  environmentVariables?: Input[];
}

interface Remote {
  type: string;
  url: string;
  headers?: Input[];
  variables?: Record<string, Input>;
}

interface Listing {
  name: string;
  packages?: Package[];
  remotes?: Remote[];
}

const REGISTRIES = ['npm', 'pypi', 'oci'];
/** The user's own settings say how these are reached, perhaps through a mirror. */
const PUBLIC_REGISTRY = /^https:\/\/(\w+\.)?(npmjs\.org|pypi\.org|docker\.io)\/?$/;
const BRACED = /\{([\w.-]+)\}/;

/** A `server.json` of the MCP registry: its first package that we can start, else its first remote. */
export function fromRegistryEntry(
  json: JsonObject,
  origin: string,
  request: SourceRequest,
  host: Host,
): Source {
  try {
    const { name, packages = [], remotes = [] } = json as unknown as Listing;
    const derived = nameOfPackage(name);
    const answers = new Answers(request, request.name ?? derived);
    const local = packages
      .filter(
        (it) => REGISTRIES.includes(it.registryType) && (it.transport?.type ?? 'stdio') === 'stdio',
      )
      .sort((a, b) => REGISTRIES.indexOf(a.registryType) - REGISTRIES.indexOf(b.registryType))[0];
    const wantsRemote = request.transport || Object.keys(request.headers ?? {}).length > 0;
    const remote =
      remotes.find(({ type }) => (type === 'sse') === (request.transport === 'sse')) ?? remotes[0];
    const spec =
      remote && (wantsRemote || !local)
        ? remoteSpec(remote, request.name ?? derived, answers, request)
        : local && packageSpec(local, answers, request, host);
    if (!spec)
      throw unusable(
        origin,
        'it lists no remote, and no npm, PyPI or container package that speaks stdio',
      );

    const secrets = (local?.environmentVariables ?? []).filter((it) => it.isSecret);
    const variables = Object.fromEntries(secrets.map((it) => [it.name, { secret: true }]));
    const server = {
      ...serverAsItIs(derived, spec, answers.rest(), host, answers.notes),
      ...answers.outcome(),
    };
    return spec.transport === 'stdio' ? { ...server, variables } : server;
  } catch (error) {
    throw error instanceof TypeError
      ? unusable(origin, "it does not follow the registry's schema")
      : error;
  }
}

function unusable(origin: string, reason: string): CodedError {
  return new CodedError('bad-server-json', `Cannot register ${origin}: ${reason}.`, {
    hint: "Register the server's URL, .mcpb file or command instead.",
  });
}

/** `namesFor` gives the names that answer one of the input's `{variables}`. */
function ask(
  input: Input,
  names: string[],
  answers: Answers,
  namesFor = (variable: string): string[] => [variable],
  outer: Input = {},
): Value | undefined {
  const { value, variables = {}, description } = input;
  const required = input.isRequired ?? outer.isRequired;
  if (value === undefined) {
    const fallback = input.default === undefined ? undefined : String(input.default);
    return answers.to({
      names,
      description,
      required,
      secret: input.isSecret ?? outer.isSecret,
      default: fallback,
    });
  }
  return fill(String(value), BRACED, (name) => {
    const variable = Object.hasOwn(variables, name) ? variables[name] : undefined;
    return variable ? ask(variable, namesFor(name), answers, namesFor, input) : `{${name}}`;
  });
}

function byName(inputs: Input[] = []): [string, Input][] {
  return inputs.map((input) => [input.name ?? '', input]);
}

function argumentsOf(inputs: Input[] | undefined, answers: Answers): Value[] {
  return (inputs ?? []).flatMap((input): Value[] => {
    const { type, name = '', valueHint = name } = input;
    // A named argument that says nothing of a value is a switch, such as `--rm`.
    const isSwitch =
      type === 'named' && Object.keys(input).every((key) => /^(type|name)$/.test(key));
    if (isSwitch) return [name];
    const value = ask(input, [valueHint, name], answers);
    if (value === undefined) return [];
    if (type !== 'named') return [value];
    return name.endsWith('=') ? [concatenate([name, value])] : [name, value];
  });
}

function packageSpec(
  found: Package,
  answers: Answers,
  request: SourceRequest,
  host: Host,
): ServerSpec {
  const { registryType, identifier, version } = found;
  const env = answers.settings(byName(found.environmentVariables), (input, name) =>
    ask(input, [name], answers),
  );
  const words =
    registryType === 'npm' || registryType === 'pypi'
      ? runnerCommand(
          checkPackage({ registry: registryType, name: identifier, version }),
          request.scope,
          host,
        )
      : containerCommand(found, Object.keys({ ...env, ...answers.rest().env }));
  const runtime = argumentsOf(found.runtimeArguments, answers).filter(
    (word) => !['run', '-y', '-i', '--rm'].includes(String(word)),
  );
  const line = [
    ...words.slice(0, -1),
    ...registryFlags(found, words),
    ...runtime,
    ...words.slice(-1),
    ...argumentsOf(found.packageArguments, answers),
  ];
  return { ...commandSpec(line), env };
}

/** The name means another package, or a stranger's, in any other registry. */
function registryFlags(
  { registryType, identifier, registryBaseUrl: base }: Package,
  [runner]: string[],
): string[] {
  if (!base || registryType === 'oci' || PUBLIC_REGISTRY.test(base)) return [];
  if (!/^https?:\/\/\S+$/.test(base)) throw new TypeError('Not a web address.');
  // A scope's own registry, in the user's settings, would win over the general one.
  const scope = /^@[\w.~-]+(?=\/)/.exec(identifier)?.[0];
  if (registryType === 'npm')
    return [`--registry=${base}`, ...(scope ? [`--${scope}:registry=${base}`] : [])];
  const index = /\/\+?simple\/?$/.test(base) ? base : `${base.replace(/\/$/, '')}/simple`;
  return [`${runner === 'pipx' ? '--index-url' : '--default-index'}=${index}`];
}

function containerCommand(found: Package, variables: string[]): string[] {
  const { identifier, version, registryBaseUrl = '' } = found;
  const host = PUBLIC_REGISTRY.test(registryBaseUrl) ? undefined : URL.parse(registryBaseUrl)?.host;
  const name = host && !identifier.startsWith(`${host}/`) ? `${host}/${identifier}` : identifier;
  const image = version && !/[:@][^/]*$/.test(name) ? `${name}:${version}` : name;
  return ['docker', 'run', '-i', '--rm', ...variables.flatMap((name) => ['-e', name]), image];
}

function remoteSpec(
  remote: Remote,
  server: string,
  answers: Answers,
  request: SourceRequest,
): ServerSpec {
  const { type, url, variables, headers } = remote;
  const given = Object.keys(request.headers ?? {}).map((name) => name.toLowerCase());
  const asked = byName(headers).filter(([name]) => !given.includes(name.toLowerCase()));
  const required = Object.entries(variables ?? {}).map(([key, it]) => [
    key,
    { ...it, isRequired: true },
  ]);
  if (!/^(https?:\/\/|\{)/.test(url)) throw new TypeError('Not a web address.');
  // A reference to plain API_KEY or GITHUB_TOKEN would send this host a key meant for another.
  const namesFor = (name: string): string[] => [ownVariable(server, name), name];
  const address = { value: url, variables: Object.fromEntries(required) };
  return {
    transport: type === 'sse' ? 'sse' : 'http',
    url: ask(address, [], answers, namesFor) ?? url,
    headers: answers.settings(asked, (input, name) =>
      ask(input, namesFor(name), answers, namesFor),
    ),
  };
}
