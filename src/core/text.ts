/** `1 tool`, `1,200 tools`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${withCommas(count)} ${count === 1 ? noun : plural}`;
}

export function withCommas(count: number): string {
  // toLocaleString would first load the locale data, which slows every command that counts.
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `a, b, c, d, e and 3 more`. */
export function listOf(items: readonly string[], most = 5): string {
  const more = items.length > most ? ` and ${items.length - most} more` : '';
  return items.slice(0, most).join(', ') + more;
}
