/** Shorter text, or an ordinary word, turns up where it is no secret, as in a protocol's version. */
const UNMISTAKABLE = /^(?![a-z]{1,12}$).{8}/s;

/** The ways in which a server may repeat a secret: as it is, within JSON, and within a URL. */
export function spellingsOf(secret: string): string[] {
  const inUrl = new URLSearchParams({ secret }).toString().slice('secret='.length);
  return [...new Set([secret, JSON.stringify(secret).slice(1, -1), inUrl])];
}

/** Masks stored secrets in a parsed message, in place and however deep it is nested. */
export function hideStored(message: object, secrets: readonly string[]): void {
  const spellings = secrets
    .filter((secret) => UNMISTAKABLE.test(secret))
    .flatMap(spellingsOf)
    .sort((one, other) => other.length - one.length);
  const waiting = spellings.length > 0 ? [message as Record<string, unknown>] : [];
  for (let holder = waiting.pop(); holder; holder = waiting.pop()) {
    for (const [key, value] of Object.entries(holder)) {
      if (typeof value === 'string')
        holder[key] = spellings.reduce((text, it) => text.replaceAll(it, '***'), value);
      else if (value && typeof value === 'object') waiting.push(value as typeof holder);
    }
  }
}
