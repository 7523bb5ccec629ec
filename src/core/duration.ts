import { usageError } from './errors.ts';

const UNITS = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
/** Node's timers, and so most agents', fire at once past this. */
const LONGEST_MS = 2 ** 31 - 1;

export function parseDuration(text: string, flag: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h)?$/.exec(text.trim().toLowerCase()) ?? [];
  const milliseconds = Math.round(Number(amount) * UNITS[(unit ?? 'ms') as keyof typeof UNITS]);
  if (!(milliseconds > 0 && milliseconds <= LONGEST_MS)) {
    throw usageError(
      'bad-duration',
      `${flag} ${text} is not a duration between 1ms and 24 days.`,
      'Give a number and a unit, such as 1500ms, 90s or 5m.',
    );
  }
  if (!unit && milliseconds < 1000) {
    throw usageError(
      'ambiguous-duration',
      `${flag} ${text} is ambiguous: it could be seconds or milliseconds.`,
      `Add a unit: ${flag} ${amount}s or ${flag} ${amount}ms.`,
    );
  }
  return milliseconds;
}

export function formatDuration(milliseconds: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => milliseconds % size === 0) ?? [];
  return size && milliseconds ? `${milliseconds / size}${unit}` : `${Math.round(milliseconds)}ms`;
}
