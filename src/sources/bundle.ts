import { basename, dirname, join, posix, sep } from 'node:path';
import type { Host } from '../core/host.ts';
import { checkName, nameOfPackage } from '../core/names.ts';
import { MANIFEST_FILE, type Variable } from '../core/project.ts';
import type { Value } from '../core/values.ts';
import { badBundle, readBundle } from '../releases/archive.ts';
import { ENVIRONMENT_LINK } from '../releases/layout.ts';
import { inEnvironment } from '../releases/python/paths.ts';
import type { Recipe } from '../releases/types.ts';
import { findProgram } from '../system/programs.ts';
import { Answers, fill } from './answers.ts';
import { deploymentFor } from './deployment.ts';
import { lastingNode } from './lasting-paths.ts';
import { runByUv } from './program.ts';
import { commandSpec, refuseUnlessDeployed, serverAsItIs } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

interface McpConfig {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
}

interface Setting {
  description?: string;
  required?: boolean;
  sensitive?: boolean;
  multiple?: boolean;
  default?: string | number | boolean | string[];
}

interface Manifest {
  name: string;
  version?: string;
  author?: { name?: string };
  compatibility?: { platforms?: string[] };
  server: {
    type: string;
    entry_point: string;
    mcp_config?: McpConfig & { platform_overrides?: Record<string, McpConfig> };
  };
  user_config?: Record<string, Setting>;
}

interface Bundle {
  file: string;
  names: Set<string>;
  manifest: Manifest;
}

interface Downloaded {
  /** Its address and checksum, which outlast the file. */
  from?: Pick<Recipe, 'source' | 'contentId'> & { sourceId?: string };
  answers?: Answers;
}

const VARIABLE = /\$\{([\w./-]+)\}/;
const SETTING = /^\$\{user_config\.([\w.-]+)\}$/;

/** An `.mcpb` is deployed like a project: unpacked, tried, then swapped in. */
export async function fromBundle(
  file: string,
  request: SourceRequest,
  host: Host,
  downloaded: Downloaded = {},
): Promise<Source> {
  refuseUnlessDeployed('A bundle runs only once it is unpacked on this machine.', request);
  const { names, manifest } = await readBundle(file);
  try {
    const bundle = { file, names, manifest: parseManifest(file, manifest, host) };
    return serverOf({ ...bundle, ...downloaded }, request, host);
  } catch (error) {
    const malformed = error instanceof TypeError || error instanceof SyntaxError;
    throw malformed ? badBundle(file, 'its manifest.json is not a valid manifest') : error;
  }
}

function parseManifest(file: string, text: string, { platform }: Host): Manifest {
  const manifest: Manifest = JSON.parse(text);
  const { platforms = [platform] } = manifest.compatibility ?? {};
  if (!platforms.includes(platform))
    throw badBundle(file, `it runs only on ${platforms.join(', ')}`);
  if (!/^(node|python|uv|binary)$/.test(manifest.server.type)) {
    throw badBundle(
      file,
      `its server type "${manifest.server.type}" is none of node, python, uv and binary`,
    );
  }
  return manifest;
}

function serverOf(
  { file, names, manifest, from, answers: given }: Bundle & Downloaded,
  request: SourceRequest,
  host: Host,
): Source {
  const name = checkName(request.name ?? nameOfPackage(manifest.name));
  const { type, entry_point, mcp_config: shared } = manifest.server;
  const entry = posix.normalize(entry_point);
  if (![entry, `${entry}.exe`, `./${entry}`].some((it) => names.has(it))) {
    throw badBundle(file, `its entry_point ${entry} is not in it`);
  }
  const recipe: Recipe = {
    source: file,
    sourceId: `bundle ${manifest.name} by ${manifest.author?.name}`,
    version: typeof manifest.version === 'string' ? manifest.version : undefined,
    runtime: type === 'node' ? 'node' : 'native',
    entry,
    inputs: { root: dirname(file), paths: [basename(file)] },
    python: type === 'uv' ? 'declared' : undefined,
    ...from,
  };
  const deployment = deploymentFor(name, recipe, request, host);
  const { folder } = deployment;
  const own = shared?.platform_overrides?.[host.platform];
  const config = { ...shared, ...own, env: { ...shared?.env, ...own?.env } };

  const answers = given ?? new Answers(request, name);
  const expand = expander(manifest, config, folder, answers, host);
  const line = withoutBareFlags(commandOf(type, entry, config, folder, request, host), expand);
  const env = answers.settings(Object.entries(config.env), (text) => expand(text)[0]);
  const spec = { ...commandSpec(line), env };
  return {
    ...serverAsItIs(name, spec, answers.rest(), host, answers.notes),
    kind: 'bundle',
    id: deployment.recipe.sourceId,
    deployment,
    generated: names.has(MANIFEST_FILE),
    variables: secretVariables(manifest, config),
    ...answers.outcome(),
  };
}

/** A flag goes with its value when that is left blank, or it would take the next flag for one. */
function withoutBareFlags(words: string[], expand: (word: string) => Value[]): Value[] {
  const expanded = words.map((word) =>
    expand(word).filter((it) => it !== '' || !SETTING.test(word)),
  );
  const isBare = (at: number): boolean =>
    /^--?[\w-]+$/.test(words[at] ?? '') && expanded[at + 1]?.length === 0;
  return expanded.flatMap((values, at) => (isBare(at) ? [] : values));
}

/** A bundle's host starts it in the bundle's folder, and with interpreters of its own choosing. */
function commandOf(
  type: string,
  entry: string,
  config: McpConfig,
  folder: string,
  request: SourceRequest,
  host: Host,
): string[] {
  const inFolder = (word: string): string =>
    posix.normalize(word) === entry ? join(folder, entry) : word;
  const { command = type, args = [entry] } = config.command ? { args: [], ...config } : config;
  if (type === 'uv') {
    const [first = entry, ...rest] = (
      command === 'uv' && args.includes('run') ? runByUv(args) : [entry]
    ).map(inFolder);
    const program = (it: string): string => inEnvironment(join(folder, ENVIRONMENT_LINK), it);
    return first.endsWith('.py') ? [program('python'), first, ...rest] : [program(first), ...rest];
  }
  const python = ['python3', 'python'].find((it) => findProgram(it, host)) ?? command;
  const interpreter =
    command === 'node' ? (request.node ?? lastingNode(host)) : /^python3?$/.test(command) && python;
  return [interpreter || inFolder(command), ...args.map(inFolder)];
}

/** A word gives several when it is a setting with several values, and none when it is unset. */
function expander(
  manifest: Manifest,
  { env = {} }: McpConfig,
  folder: string,
  answers: Answers,
  { home }: Host,
): (word: string) => Value[] {
  const folders = new Map([
    ['__dirname', folder],
    ['HOME', home],
    ['DESKTOP', join(home, 'Desktop')],
    ['DOCUMENTS', join(home, 'Documents')],
    ['DOWNLOADS', join(home, 'Downloads')],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  const answer = (key: string): Value | undefined => {
    const {
      description,
      required,
      sensitive,
      default: fallback,
    } = manifest.user_config?.[key] ?? {};
    const texts = [fallback ?? []]
      .flat()
      .map((it) => fill(String(it), VARIABLE, (name) => folders.get(name)));
    const variables = Object.keys(env).filter((it) => SETTING.exec(env[it] ?? '')?.[1] === key);
    const question = {
      names: [...variables, key],
      description,
      required,
      secret: sensitive,
    };
    return answers.to({ ...question, default: texts.length > 0 ? texts.join(',') : undefined });
  };
  return (word) => {
    const value = fill(word, VARIABLE, (name) =>
      name.startsWith('user_config.')
        ? answer(name.slice('user_config.'.length))
        : (folders.get(name) ?? `\${${name}}`),
    );
    const isList =
      manifest.user_config?.[SETTING.exec(word)?.[1] ?? '']?.multiple &&
      !Object.values(env).includes(word);
    if (value === undefined) return [];
    return isList && typeof value === 'string' ? value.split(',') : [value];
  };
}

function secretVariables(
  { user_config }: Manifest,
  { env = {} }: McpConfig,
): Record<string, Variable> {
  const secret = Object.keys(env).filter(
    (it) => user_config?.[SETTING.exec(env[it] ?? '')?.[1] ?? '']?.sensitive,
  );
  return Object.fromEntries(secret.map((name) => [name, { secret: true }]));
}
