import type { ServerSpec } from '../core/server.ts';
import { partsOf, showValue, type Value } from '../core/values.ts';
import { isSecretName, kindOfName } from './names.ts';
import {
  couldBeCredential,
  ISSUED_TOKEN,
  isPlaceholder,
  isStandIn,
  looksGenerated,
  REFERENCE,
} from './shapes.ts';
import { type Field, fieldsOf, nameBefore } from './structures.ts';

/** A credential that is written out, as opposed to referred to. */
export interface Secret {
  place: 'env' | 'header' | 'argument' | 'url' | 'oauth';
  /** The variable, header, flag or query parameter that holds it; empty if it stands alone. */
  name: string;
  value: string;
}

type Found = Pick<Secret, 'name' | 'value'>;

export const AUTH_SCHEME = /^(?:bearer|basic|token|apikey|api-key|key|bot)(?: +(?:token=)?|$)/i;
/** A value with more credentials than this is hidden whole, which keeps the work linear. */
const MOST_IN_ONE_VALUE = 32;
/** As in a command line that holds JSON that holds a URL. */
const DEEPEST = 4;

/** What is written out in a value, less a scheme such as Bearer. Nothing for a reference or a path. */
function writtenOut(text: string): string | undefined {
  const value = text.replace(AUTH_SCHEME, '').trim();
  const literal = value.replace(REFERENCE, '');
  if (literal === value) return isStandIn(value) ? undefined : value || undefined;
  const fallback = /\$\{\w+:-([^{}]+)\}/.exec(value)?.[1];
  if (fallback) return writtenOut(fallback);
  return /[A-Za-z\d]{8}/.test(literal) && !value.includes('/') ? value : undefined;
}

/** The credential that a field is as a whole, by its name and its shape together. */
function credentialOf({ name, value: text, isPassword }: Field): string | undefined {
  const value = writtenOut(text);
  if (!value || isPassword || /^bearer /i.test(text)) return value;
  const kind = kindOfName(name);
  if (kind === 'credential') return /^https?:\/\//.test(value) ? undefined : value;
  if (kind === 'identifier') return undefined;
  if (kind === 'neutral') return looksGenerated(value) ? value : undefined;
  // Under JIRA_KEY, `ENG` names something and `hunter2` does not.
  const isWords =
    /^[A-Z]+(?:-\d+)?$|^[A-Za-z]+(?:[\W_]+[A-Za-z]+)+$|^(?:[A-Z][a-z]+)+$|^\d{1,7}$|:\/\//.test(
      value,
    );
  return couldBeCredential(value) || (isSecretName(name) && !isWords) ? value : undefined;
}

function* credentialsIn(field: Field, depth = 0): Generator<Found> {
  const { name, value: text } = field;
  const whole = credentialOf(field);
  // A name that says "credential" covers all of its value, whatever that seems to be made of.
  const isOpaque = whole && (field.isPassword || isSecretName(name) || looksGenerated(whole));
  const parts = isOpaque || depth >= DEEPEST || !/[=:\s@]/.test(text) ? [] : fieldsOf(text);
  if (whole && (isOpaque || parts.length === 0 || whole !== text)) yield { name, value: whole };
  for (const part of parts) {
    if (part.value === text) continue;
    for (const found of credentialsIn(part, depth + 1))
      yield { ...found, name: found.name || name };
  }
  if (depth > 0) return;
  for (const [value] of text.matchAll(ISSUED_TOKEN))
    if (!isPlaceholder(value)) yield { name, value };
}

/** Credentials in one value: by the name that it goes under, its structure and its shape. */
export function secretsIn(name: string, text: string): Found[] {
  const found: Found[] = [];
  for (const one of credentialsIn({ name, value: text })) {
    if (!found.some((known) => known.value.includes(one.value))) found.push(one);
    if (found.length > MOST_IN_ONE_VALUE) return [{ name, value: text }];
  }
  return found;
}

/** The credentials written out in a spec or a launch. `declared` names variables known to be one. */
export function secretsOf(spec: ServerSpec, declared: readonly string[] = []): Secret[] {
  const inValue = (place: Secret['place'], name: string, value: Value): Secret[] => {
    const text = showValue(value);
    const literal = partsOf(value).every((part) => typeof part === 'string');
    if (text && literal && declared.includes(name)) return [{ place, name, value: text }];
    return secretsIn(name, text).map((found) => ({ place, ...found }));
  };
  const inMap = (place: Secret['place'], map: Record<string, Value>): Secret[] =>
    Object.entries(map).flatMap(([name, value]) => inValue(place, name, value));
  if (spec.transport !== 'stdio') {
    return [
      ...inValue('url', '', spec.url),
      ...inMap('header', spec.headers),
      ...inValue('oauth', 'clientSecret', spec.oauth?.clientSecret ?? ''),
    ];
  }
  const words = [spec.command, ...spec.args];
  return [
    ...inMap('env', spec.env),
    ...words.flatMap((word, index) => inValue('argument', nameBefore(words, index), word)),
  ];
}
