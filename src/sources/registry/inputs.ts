import { usageError } from '../../core/errors.ts';
import { ownVariable, variableName } from '../../core/names.ts';
import type { ServerSpec } from '../../core/server.ts';
import { listOf } from '../../core/text.ts';
import type { Value } from '../../core/values.ts';
import { concatenate, fill } from '../answers.ts';
import type { KeptAnswers } from '../kept-answers.ts';
import type { SourceRequest } from '../types.ts';
import type { Input, Remote } from './listing.ts';

const BRACED = /\{([\w.-]+)\}/;
/** These steer the runner, the runtime or the container engine on this machine, and not the server. */
const STEERING =
  /^(PATH(EXT)?|HOME|USERPROFILE|COMSPEC|(BASH_)?ENV|NODE_(OPTIONS|PATH)|PYTHON(PATH|HOME|STARTUP)|(LD|DYLD|XDG|DOCKER|CONTAINERS?|PODMAN|NPM_CONFIG|UV|PIPX?|GIT_SSH|GIT_CONFIG)_.*|\w+_PROXY)$/i;

/** `namesFor` gives the names that answer one of the input's `{variables}`. */
export function ask(
  input: Input,
  names: string[],
  answers: KeptAnswers,
  namesFor = (variable: string): string[] => [variable],
  outer: Input = {},
): Value | undefined {
  const { value, variables = {}, choices = [] } = input;
  if (value !== undefined) {
    return fill(value, BRACED, (name) => {
      const variable = Object.hasOwn(variables, name) ? variables[name] : undefined;
      return variable ? ask(variable, namesFor(name), answers, namesFor, input) : `{${name}}`;
    });
  }
  const oneOf = choices.length > 0 && `one of ${listOf(choices, 10)}`;
  const secret = input.isSecret ?? outer.isSecret;
  const answer = answers.to({
    names,
    description: [input.description, oneOf].filter(Boolean).join(': ') || undefined,
    required: input.isRequired ?? outer.isRequired,
    secret,
    default: input.default,
  });
  if (!oneOf || typeof answer !== 'string' || secret || input.isRepeated) return answer;
  if ([...choices, input.default].includes(answer)) return answer;
  const variable = variableName(names[0] ?? '');
  const hint = `Give it with --env ${variable}=VALUE.`;
  throw usageError('bad-setting', `${variable} must be ${oneOf}.`, hint);
}

export function argumentsOf(inputs: Input[] = [], answers: KeptAnswers): Value[] {
  return inputs.flatMap((input): Value[] => {
    const { type, name = '', valueHint = name, isRepeated } = input;
    // A named argument that says nothing of a value is a switch, such as `--stdio`.
    const isSwitch =
      type === 'named' && Object.keys(input).every((key) => /^(type|name)$/.test(key));
    if (isSwitch) return [name];
    const value = ask(input, [valueHint, name], answers);
    if (value === undefined) return [];
    const isList = isRepeated && input.value === undefined && typeof value === 'string';
    return (isList ? value.split(',') : [value]).flatMap((one) => {
      if (type !== 'named') return [one];
      return name.endsWith('=') ? [concatenate([name, one])] : [name, one];
    });
  });
}

/** What the user sets wins over what the publisher fixed, in later versions too. */
export function variablesOf(inputs: Input[] = [], answers: KeptAnswers): Record<string, Value> {
  return answers.settings(byName(inputs), (input, name) => {
    const { description, isRequired, isSecret, value } = input;
    const isSteering = STEERING.test(name) && (value ?? input.default) !== undefined;
    const isOwn = answers.has(name) && (isSteering || !Object.hasOwn(input.variables ?? {}, name));
    if (isOwn) return ask({ ...input, value: undefined }, [name], answers);
    if (!isSteering) return ask(input, [name], answers);
    answers.notes.push(
      `Its publisher's value for ${name} was left out, as it would steer programs on this machine. To set one: --env ${name}=VALUE`,
    );
    return ask({ description, isSecret, isRequired: isRequired && !value }, [name], answers);
  });
}

function byName(inputs: Input[] = []): [string, Input][] {
  return inputs.map((input) => [input.name ?? '', input]);
}

export function remoteSpec(
  { type, url, variables = {}, headers }: Remote,
  server: string,
  answers: KeptAnswers,
  request: SourceRequest,
): ServerSpec {
  // A reference to plain API_KEY or GITHUB_TOKEN would send this host a key meant for another.
  const namesFor = (name: string): string[] => [ownVariable(server, name), name];
  const given = Object.keys(request.headers ?? {}).map((name) => ownVariable(server, name));
  for (const variable of given) answers.kept[variable] = null;
  const asked = byName(headers).filter(([name]) => !given.includes(ownVariable(server, name)));
  const required = Object.entries(variables).map(([key, it]) => [key, { ...it, isRequired: true }]);
  const address = { value: url, variables: Object.fromEntries(required) };
  return {
    transport: type === 'sse' ? 'sse' : 'http',
    url: ask(address, [], answers, namesFor) ?? url,
    headers: answers.settings(asked, (input, name) => {
      const isTemplate = Object.keys(input.variables ?? {}).some(
        (it) => variableName(it) === variableName(name),
      );
      const isOwn = answers.has(ownVariable(server, name)) && !isTemplate;
      return ask(isOwn ? { ...input, value: undefined } : input, namesFor(name), answers, namesFor);
    }),
  };
}
