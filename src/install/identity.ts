import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Location } from '../agents/types.ts';
import { sameJson } from '../config/tree.ts';
import type { Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { showValue, type Value } from '../core/values.ts';
import { deploymentOf } from '../releases/layout.ts';
import { indexFlags } from '../releases/packages/names.ts';
import { readRecord } from '../releases/record.ts';
import type { Package } from '../releases/types.ts';
import { secretsOf } from '../secrets/detect.ts';
import { type Program, programOf } from '../sources/program.ts';
import { IDLE_FLAG } from '../sources/runner-line.ts';
import type { EntryRecord } from '../state/types.ts';
import { findProgram } from '../system/programs.ts';
import type { Incoming } from './incoming.ts';

// Whether registering a server over an entry is an update, which keeps the entry's credentials and
// approvals. When in doubt, it is another server.

/** Signs that a package or script only carries another server, which its arguments name. */
const CARRIED =
  /^--$|(^|[\s/])(npx|uvx|node|python[\d.]*|docker)(\s|$)|^(uv|deno|bun|sh|bash)(\s|$)|\.([cm]?[jt]s|py|sh)$/;
const CARRIER = /proxy|gateway|bridge|wrap|inspector|runner|dotenv|env-cmd|cross-env/;
/** A runner's flags that say where a package comes from. */
const ORIGIN_FLAG = /^(-[if]|--(registry|userconfig|index.*|.*-index(-url)?|find-links|pip-args))$/;
const SCRIPT_FILE = /\.([cm]?[jt]s|py|rb|php|sh)$/;
const WEB_ADDRESS = /https?:\/\/[^\s/?#]+/g;

/** An entry that is there now, with what we recorded if we wrote it. */
export interface Existing {
  location: Location;
  spec: ServerSpec;
  record?: EntryRecord;
}

function wordsOf(spec: ServerSpec): string[] {
  return (spec.transport === 'stdio' ? [spec.command, ...spec.args] : [spec.url]).map(showValue);
}

/** The words that start it, as we record them: a credential among them is left out. */
export function startWords(spec: ServerSpec, ownArgs: number): string[] {
  return withoutSecrets(wordsOf(spec).slice(0, 1 + ownArgs), spec);
}

function withoutSecrets(words: string[], spec: ServerSpec): string[] {
  const line = spec.transport === 'stdio' ? { ...spec, env: {} } : spec;
  const secrets = secretsOf(line).filter(({ place }) => place === 'argument' || place === 'url');
  return words.map((word) => secrets.reduce((rest, { value }) => rest.replaceAll(value, ''), word));
}

/** A record holds for as long as the entry still starts what we wrote. */
export function recordFor(spec: ServerSpec, record?: EntryRecord): EntryRecord | undefined {
  return record?.start && sameJson(record.start, startWords(spec, record.start.length - 1))
    ? record
    : undefined;
}

export function isSameServer(old: Existing, next: Incoming, host: Host): boolean {
  const { id, deployment, spec } = next;
  const folder = deploymentOf(old.spec, host);
  if (folder && folder === deployment?.folder && deployment.replaces) return false;
  const release = folder ? readRecord(folder) : undefined;
  // A package may only carry another server, so it is compared as its runner would start it.
  const installing = deployment?.recipe.package;
  if (release?.package || installing) {
    const isCopy = folder === deploymentOf(spec, host);
    const was = throughRunner(old.spec, release?.package);
    const is = throughRunner(spec, installing ?? (isCopy ? release?.package : undefined));
    return isSameCommand({ ...old, spec: was }, { ...next, spec: is }, host);
  }
  if (release && folder === deploymentOf(spec, host)) return true;
  const knownId = release?.sourceId ?? old.record?.sourceId;
  return (id !== undefined && id === knownId) || isSameCommand(old, next, host);
}

/** The command line that would start an installed package through npx or uvx. */
function throughRunner(spec: ServerSpec, installed: Package | undefined): ServerSpec {
  if (!installed || spec.transport !== 'stdio') return spec;
  const isNpm = installed.registry === 'npm';
  const from = indexFlags(installed, isNpm ? 'npm' : 'uv');
  return {
    ...spec,
    command: isNpm ? 'npx' : 'uvx',
    args: [...from, installed.name, ...spec.args.slice(1)],
  };
}

function isSameCommand(old: Existing, { spec, startFiles = [] }: Incoming, host: Host): boolean {
  const [before, after] = [wordsOf(old.spec), wordsOf(spec)];
  const cwds = [old.spec, spec].map((it) => (it.transport === 'stdio' ? it.cwd : undefined));
  if (sameJson(before, after) && cwds[0] === cwds[1]) return true;
  const [was, is] = [targetOf(old.spec), targetOf(spec)];
  const base = resolve(old.location.root ?? host.home, cwds[0] ?? '');
  if (/^(script|program)$/.test(was.kind) && startFiles.includes(resolve(base, was.id)))
    return true;
  if (cwds[1] !== undefined && cwds[0] !== cwds[1]) return false;

  if (old.location.scope === 'user' && !cwds[0] && isRepair(was, is)) return true;

  // What is left of a plain command is the program and every argument.
  if (isPlainCommand(was)) {
    const significant = (server: ServerSpec): string[] => {
      const [command = '', ...args] = wordsOf(server);
      const program = findProgram(command, host);
      const words = old.record ? withoutSwitches(args, server) : args;
      // Not the file's own link: each virtual environment's Python leads to the same one.
      return [
        program ? join(realpathSync(dirname(program)), basename(program)) : command,
        ...words,
      ];
    };
    const [had, has] = [significant(old.spec), significant(spec)];
    // More arguments after those that the user gave us go to the same server.
    return sameJson(had, old.record ? has.slice(0, had.length) : has);
  }
  return (
    was.kind === is.kind &&
    was.id === is.id &&
    sameJson(qualifiersOf(was, before), qualifiersOf(is, after))
  );
}

/** It names no package, image, URL or script file by which it could be known. */
export function isPlainCommand({ kind, id }: Program): boolean {
  return /^(program|inline|module)$/.test(kind) || (kind === 'script' && !SCRIPT_FILE.test(id));
}

/** In user scope a relative script names no file, so another for the same interpreter corrects it. */
function isRepair(was: Program, is: Program): boolean {
  const language = ({ kind, via }: Program): unknown =>
    kind === 'script' && /^(node|python)/.exec(via)?.[0];
  return /^[\w.][\w./-]*$/.test(was.id) && Boolean(language(was)) && language(was) === language(is);
}

function targetOf(spec: ServerSpec): Program {
  const words = wordsOf(spec);
  if (spec.transport === 'stdio') return programOf(words);
  return {
    kind: 'url',
    id: URL.parse(words[0] ?? '')?.origin ?? words[0] ?? '',
    via: '',
    rest: [],
  };
}

/** In a command that the user gave us, a switch or a new credential makes no other server. */
function withoutSwitches(args: string[], spec: ServerSpec): string[] {
  return withoutSecrets(
    args.filter((word) => !/^--?[a-z][\w-]*$/i.test(word)),
    spec,
  );
}

/** The words beside its name that say which server it is. */
function qualifiersOf({ kind, id, rest }: Program, words: string[]): string[] {
  if (kind === 'url' || kind === 'launcher') return [];
  const options = words
    .slice(1, words.length - rest.length - 1)
    .filter((it) => kind === 'script' || !IDLE_FLAG.test(it))
    .flatMap((it) => it.split(/(?<=^--[\w-]+)=/));
  const origins = rest.flatMap((word) => word.match(WEB_ADDRESS) ?? []);
  const isCarrier = CARRIER.test(basename(id)) && origins.length === 0;
  // As in `uvx --from PKG python -m other`.
  const command = kind === 'npm' || kind === 'pypi' ? (words.at(-rest.length - 1) ?? '') : '';
  if (CARRIED.test(command)) return [...options, command, ...rest];
  if (isCarrier || rest.some((word) => CARRIED.test(word))) return [...options, ...rest];
  if (kind === 'script') return [...(isAbsolute(id) ? [] : options), ...origins];
  const from =
    kind === 'image' ? [] : options.filter((_, at) => ORIGIN_FLAG.test(options[at - 1] ?? ''));
  return [...from, ...origins];
}

/** The arguments that the user once gave after `--`, which stay until they give others. */
export function userArguments({ spec, record }: Existing, next: Incoming): Value[] {
  if (spec.transport !== 'stdio') return [];
  const recorded = record?.start ? spec.args.slice(record.start.length - 1) : [];
  // A publisher's next version may have fewer arguments of its own.
  const isWhole = next.kind === 'snippet' || (next.kind === 'registry' && record?.start);
  if (recorded.length > 0 || isWhole) return recorded;
  const [was, is] = [
    targetOf(spec),
    targetOf(throughRunner(next.spec, next.deployment?.recipe.package)),
  ];
  // The development loop's own word is not the user's.
  const rest =
    next.generated && /^(--)?dev$/.test(was.rest[0] ?? '') ? was.rest.slice(1) : was.rest;
  const isOursWhole = record?.sourceId !== undefined;
  const hasOwnFirst = is.rest.every((word, index) => word === rest[index]);
  const count = isOursWhole || !hasOwnFirst ? 0 : rest.length - is.rest.length;
  return count > 0 ? spec.args.slice(-count) : [];
}
