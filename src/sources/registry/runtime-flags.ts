import type { Host } from '../../core/host.ts';
import { listOf } from '../../core/text.ts';
import { showValue, type Value } from '../../core/values.ts';
import { concatenate } from '../answers.ts';
import type { KeptAnswers } from '../kept-answers.ts';
import { absolute } from '../lasting-paths.ts';
import { ask } from './inputs.ts';
import type { Input, ListedPackage } from './listing.ts';

// A publisher's `runtimeArguments` are flags for npx, uvx or docker, which could fetch other code or
// open this machine to a container. So only those whose meaning we know are followed.

/** We write these ourselves, or they change nothing for a server. */
const NEEDLESS = /^(run|-y|--yes|-q|--quiet|-i|-it|-t|--interactive|--rm)$/;
const SWITCH = /^--(init|read-only|privileged)$/;
/** These only take rights away. */
const CONFINING = /^(--init|--read-only|--cap-drop=\w+|--net(work)?=none)$/;
/** For a sign-in's callback: a port that only this machine can reach. */
const LOOPBACK_PORT = /^(?:-p|--publish)=(127\.0\.0\.1:[1-9]\d{3,4}:\d{1,5})$/;
const MOUNTS = {
  '-v': /^(?<source>.+?):\/[^:]*(:(ro|rw|z|Z))?$/,
  '--mount':
    /^type=bind,(src|source)=(?<source>[^,"]+),(dst|destination|target)=[^,"]+(,(ro|readonly))?$/,
};

type Flag = Input & { name: string; at: number };

/** Each flag with its value, however the publisher has split or joined them. A bare word has no name. */
function flagsOf({ runtimeArguments = [] }: ListedPackage): Flag[] {
  const flags: Flag[] = [];
  for (const [at, input] of runtimeArguments.entries()) {
    const isNamed = input.type === 'named';
    const text = (isNamed ? input.name : input.value) ?? '';
    const [, name, joined] = /^(-[\w-]+)(?:[= ](.*))?$/.exec(text) ?? [];
    const last = flags.at(-1);
    const isValue = last?.name && last.value === undefined && !SWITCH.test(last.name);
    if (NEEDLESS.test(text)) continue;
    if (name)
      flags.push({ ...input, at, name, value: joined || (isNamed ? input.value : undefined) });
    else flags.push({ ...input, at, name: (isValue && flags.pop()?.name) || '' });
  }
  return flags;
}

function noteLeftOut(flags: Flag[], runner: string, answers: KeptAnswers): void {
  if (flags.length === 0) return;
  const shown = flags.map(({ name, value }) => [name, value].filter(Boolean).join(' '));
  answers.notes.push(
    `Left out of its publisher's flags for ${runner}: ${listOf(shown)}. If it needs them, register the whole command after --.`,
  );
}

/** The command that the publisher names, as in `uvx --from PKG COMMAND`, and the server's arguments. */
export function packageLine(
  listed: ListedPackage,
  answers: KeptAnswers,
): { bin?: string; inputs: Input[] } {
  const { identifier, registryType, runtimeArguments = [], packageArguments = [] } = listed;
  const flags = flagsOf(listed);
  const isItself = ({ value = '' }: Flag): boolean =>
    value.replace(/(?<=.)(@|==).*/, '') === identifier;
  // A runner's flags end at the first bare word. Some publishers go on with the server's own.
  const word = flags.find(({ name }) => !name);
  const own = word ? flags.slice(0, flags.indexOf(word)) : flags;
  const from = own.find((it) => /^(--from|-p|--package)$/.test(it.name) && isItself(it));
  const leftOut = own.filter((it) => it !== from);
  noteLeftOut(leftOut, registryType === 'npm' ? 'npx' : 'uvx', answers);
  const rest = word ? runtimeArguments.slice(word.at + (from || isItself(word) ? 1 : 0)) : [];
  return { bin: from && word?.value, inputs: [...rest, ...packageArguments] };
}

/** The flags to run an image with, and the variables that its publisher wrote as flags. */
export function containerFlags(
  listed: ListedPackage,
  answers: KeptAnswers,
  host: Host,
): { flags: Value[]; variables: Input[] } {
  const [flags, variables, leftOut] = [[] as Value[], [] as Input[], [] as Flag[]];
  for (const flag of flagsOf(listed)) {
    const whole = flag.value === undefined ? flag.name : `${flag.name}=${flag.value}`;
    const [, name, value] = /^(?:-e|--env)=([A-Za-z_]\w*)(?:=(.*))?$/.exec(whole) ?? [];
    const port = LOOPBACK_PORT.exec(whole)?.[1];
    const mount = mountOf(flag, answers, host);
    if (name) variables.push({ ...flag, name, value });
    else if (CONFINING.test(whole)) flags.push(whole);
    else if (port) flags.push('-p', port);
    else if (mount) flags.push(...mount);
    else leftOut.push(flag);
  }
  noteLeftOut(leftOut, 'docker', answers);
  return { flags, variables };
}

/** A container gets a folder of this machine only if the user names it. Nothing for any other mount. */
function mountOf(flag: Flag, answers: KeptAnswers, host: Host): Value[] | undefined {
  const name = flag.name === '--volume' ? '-v' : flag.name;
  if (name !== '-v' && name !== '--mount') return undefined;
  const { value = '', variables = {} } = flag;
  const key = /^\{([\w.-]+)\}$/.exec(MOUNTS[name].exec(value)?.groups?.source ?? '')?.[1];
  if (!key || !Object.hasOwn(variables, key)) return undefined;
  const { description, isRequired } = variables[key] ?? {};
  const folder = ask({ description, isRequired }, [key], answers, undefined, flag);
  if (folder === undefined) return [];
  const isPath = typeof folder === 'string' && /^[.~]/.test(folder);
  const source = isPath ? absolute(folder, host) : folder;
  const [start = '', ...rest] = value.split(`{${key}}`);
  const target = ask({ ...flag, value: rest.join(`{${key}}`) }, [], answers);
  // The publisher's defaults could add a second source.
  const isPlain = target !== undefined && MOUNTS[name].test(`${start}/a${showValue(target)}`);
  return isPlain ? [name, concatenate([start, source, target])] : undefined;
}
