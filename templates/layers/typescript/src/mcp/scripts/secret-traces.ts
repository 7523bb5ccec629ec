const LINE_BREAK = /[\r\n]|\\[rn]/;
/** Long and mixed enough to be part of a key, and not a word or a field's name. */
const KEY_MATERIAL = /[\w+/-]{32,}/g;

/** Texts that show a secret to be in a file, whichever way code or a bundler has quoted it. */
export function tracesOf(secret: string): string[] {
  const quoted = JSON.stringify(secret).slice(1, -1);
  const inAscii = (text: string): string =>
    text.replace(/[\u0080-\uffff]/g, (character) => {
      const hex = character.charCodeAt(0).toString(16).toUpperCase();
      return hex.length === 2 ? `\\x${hex}` : `\\u${hex.padStart(4, '0')}`;
    });
  const escaped = [quoted, quoted.replaceAll('\\"', '"')];
  // A key of several lines may be indented, joined, or written a line at a time.
  const lines = LINE_BREAK.test(secret) ? secret.split(LINE_BREAK) : [];
  const parts = lines
    .flatMap((line) => line.match(KEY_MATERIAL) ?? [])
    .filter((it) => /\d/.test(it));
  return [...new Set([secret, ...escaped, ...escaped.map(inAscii), ...parts])];
}
