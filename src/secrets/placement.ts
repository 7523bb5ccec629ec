import { CodedError, usageError } from '../core/errors.ts';
import { type ServerSpec, secretKeysOf, settingsOf, valuesIn } from '../core/server.ts';
import { partsOf, secretKeysIn, type Value } from '../core/values.ts';

const AS_TEXT = /\$\{secret:[^}]{0,200}\}?/;

/** `${secret:KEY}` that did not come from the user's own flag, and so stayed text. */
export function unboundSecretIn(value: Value): string | undefined {
  return partsOf(value).flatMap(
    (part) => (typeof part === 'string' && AS_TEXT.exec(part)) || [],
  )[0];
}

/** Throws unless each secret of the server is bound to it, and stands where nobody else sees it. */
export function checkSecretPlaces(name: string, spec: ServerSpec): void {
  const words = spec.transport === 'stdio' ? [spec.command, ...spec.args] : [];
  if (secretKeysIn(words).length > 0 || words.some(unboundSecretIn)) {
    throw usageError(
      'secret-in-argument',
      'A secret cannot go in an argument, which other programs can see.',
      `Give it in a variable, as in --env 'VAR=\${secret:KEY}'.`,
    );
  }
  const text = valuesIn(spec).map(unboundSecretIn).find(Boolean);
  if (text) throw unbound(name, spec, text);
  if (spec.transport === 'stdio' || secretKeysOf(spec).length === 0 || hasFixedOrigin(spec.url))
    return;
  throw usageError(
    'secret-without-origin',
    `A secret is bound to a URL's host and port, and a reference could change those of ${name}.`,
    'Write that part of the URL out.',
  );
}

export function hasFixedOrigin(url: Value): boolean {
  return typeof url === 'string' || /^https?:\/\/[^/?#]+[/?#]/i.test(String(url[0]));
}

function unbound(name: string, spec: ServerSpec, text: string): CodedError {
  if (!/^\$\{secret:\w[\w.-]*\}$/.test(text)) {
    const hint = `Write \${secret:KEY}, where KEY is letters, digits, _, . and -. It has no fallback.`;
    return usageError('bad-key', 'A reference to a secret is malformed.', hint);
  }
  const [setting] = Object.entries(settingsOf(spec)).find(([, it]) => unboundSecretIn(it)) ?? [];
  const flag = spec.transport === 'stdio' ? '--env' : '--header';
  const how = setting ? `set ${setting} yourself with ${flag}` : 'register the URL yourself';
  return new CodedError('secret-not-bound', `${name} asks for ${text}, which only you can give.`, {
    hint: `If it should have that secret, ${how}.`,
  });
}
