import type { JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, splitCommand, type ToolFilter, valuesIn } from '../core/server.ts';
import { joinValue, parseValue, referencesIn, showValue, type Value } from '../core/values.ts';
import { decodeEntry } from './decode.ts';
import { bodyOf, ignoresFolder, listAt, objectAt, wordsAt } from './fields.ts';
import { fitServer } from './fit.ts';
import { FOLDER_VARIABLE, folderVariablesIn, pathsIn } from './folder-variables.ts';
import { anyToolFilter, NEEDED, RESTRICTING, unreadFields } from './other-fields.ts';
import { shellSyntax } from './shell-line.ts';
import { readText, specialText, verbatimPieces } from './syntax.ts';
import { mapTexts } from './texts.ts';
import { bothFilters, patternIn } from './tool-filter.ts';
import type { Agent, Location } from './types.ts';

/** An entry as it is to be given to other agents. */
export interface Copy {
  spec: ServerSpec;
  /** Fields that no copy gets, and without which the server is the same. */
  leftBehind: string[];
  /** Why no other agent can be given it. It follows the server's name, and may quote the entry. */
  obstacle?: string;
}

/** Pasted from an editor's config, into a file whose agent takes it for text. */
const EDITOR_SYNTAX = /\$\{(?:input|env|command|config):[^}]+\}/;
const RELATIVE_PATH = /^\.\.?([\\/]|$)|^\w[\w./-]*\.([cm]?[jt]s|py|sh|jar)$/;

/** `decoded` is the entry's server. If that `isStored`, for the launcher, it is in no dialect. */
export function readCopy(
  agent: Agent,
  entry: JsonObject,
  decoded: ServerSpec,
  isStored = false,
): Copy {
  const tools = bothFilters(decoded.tools, anyToolFilter(entry));
  const spec: ServerSpec = { ...decoded, ...(tools && { tools }) };
  const own = (isStored && decodeEntry(agent, entry)) || spec;
  const unread = unreadFields(agent, entry, own);
  const paths: { cwd?: string; envFile?: string } = {};
  if (spec.transport === 'stdio') {
    const { cwd, envFile } = bodyOf(agent.dialect, entry);
    if (typeof envFile === 'string' && envFile) paths.envFile = envFile;
    if (typeof cwd === 'string' && cwd) {
      if (ignoresFolder(agent)) unread.push('cwd');
      else paths.cwd = cwd;
    }
    // Those of a launcher's entry reach the server behind it, unless that has its own.
    Object.assign(spec, isStored ? { ...paths, ...spec } : { ...withCommandSplit(spec), ...paths });
  }
  const inDialect = isStored ? { ...own, args: [], env: {}, ...paths } : spec;
  if (agent.syntax?.folders && folderVariablesIn(inDialect).length > 0) spec.folderVariables = true;

  const binding = unread.find((field) => NEEDED.test(field) || RESTRICTING.test(field));
  const obstacle = binding
    ? `depends on "${binding}", which is not translated for other agents`
    : (filterObstacle(tools) ?? sourceObstacle(agent, entry, own) ?? textObstacle(agent, own));
  return { spec, leftBehind: unread, obstacle };
}

function filterObstacle(filter: ToolFilter | undefined): string | undefined {
  const pattern = patternIn(filter);
  return pattern && `limits its tools by "${pattern}", which is not translated for other agents`;
}

/** Some agents take a whole command line as the command. Others, and the launcher, do not. */
export function withCommandSplit(spec: ServerSpec): ServerSpec {
  if (spec.transport !== 'stdio') return spec;
  const [command = '', ...args] = wordsOf(spec.command);
  return { ...spec, command, args: [...args, ...spec.args] };
}

function wordsOf(command: Value): Value[] {
  const words = splitCommand(showValue(command));
  if (words.length === 1) return [command];
  return typeof command === 'string' ? words : words.map((word) => parseValue(word));
}

/** Values that come from somewhere other than the agent's environment. */
function sourceObstacle(
  { name, dialect }: Agent,
  entry: JsonObject,
  spec: ServerSpec,
): string | undefined {
  const shell = dialect.shellLine && shellSyntax(wordsAt(entry, 'command').map(String));
  if (shell) return `uses ${shell}, which ${name} leaves to a shell`;
  const items = listAt(entry, dialect.naming?.passed);
  if (items.some((item) => objectAt({ item }, ['item']).source === 'remote')) {
    return `takes a variable from ${name}'s remote machine`;
  }
  const given = spec.transport === 'stdio' ? {} : objectAt(entry, [dialect.env]);
  const own = valuesIn(spec)
    .flatMap(referencesIn)
    .find(({ variable }) => variable in given);
  return own && dialect.naming?.passedGatesReferences
    ? `takes ${own.variable} from its own "${dialect.env}", which only ${name} does for a URL`
    : undefined;
}

function textObstacle(agent: Agent, spec: ServerSpec): string | undefined {
  if (spec.transport !== 'stdio' && /^wss?:/i.test(showValue(spec.url))) {
    return 'uses a WebSocket, which is not translated for other agents';
  }
  const verbatim = verbatimPieces(agent, spec);
  let special: string | undefined;
  mapTexts(spec, (value, place) => {
    special ??= specialText(agent, place, value, verbatim);
  });
  const paths = pathsIn(spec);
  if (paths.some((path) => typeof readText(agent, 'command', path) !== 'string')) {
    return 'has a variable in "cwd" or "envFile", which is not translated for other agents';
  }
  special ??= paths.map((path) => specialText(agent, 'command', path, verbatim)).find(Boolean);
  if (special) return `uses ${special}, which ${agent.name} fills in by itself`;

  const text = [...valuesIn(spec), ...paths]
    .map((it) => joinValue(it, ({ variable }) => `\${${variable}}`))
    .join(' ');
  const stray =
    EDITOR_SYNTAX.exec(text) ?? (spec.folderVariables ? null : text.match(FOLDER_VARIABLE));
  return stray ? `uses ${stray[0]}, which is another agent's syntax` : undefined;
}

/** Throws if the agent at `to` could be given the server, but would run it differently. */
export function requireSameMeaning(from: Agent, to: Location, spec: ServerSpec, host: Host): void {
  const { difference } = fitServer(to, spec, host);
  if (difference) {
    throw new CodedError('no-folder-variable', difference, {
      hint: 'Register the server with this agent: its folder, or a command with full paths.',
    });
  }
  const odd = [from, to.agent].find((agent) => agent.startsBesideFile);
  if (!odd || from === to.agent || spec.transport !== 'stdio') return;
  const isRelative = spec.cwd
    ? !/^([\\/]|[A-Za-z]:|\$\{)/.test(spec.cwd)
    : [spec.command, ...spec.args].some((word) => RELATIVE_PATH.test(showValue(word)));
  if (!isRelative) return;
  const message = `The server has a relative path, which ${odd.name} alone takes from its config file's folder.`;
  throw new CodedError('relative-path', message, { hint: 'Give the server full paths.' });
}
