import type { ServerSpec } from '../core/server.ts';
import { showValue } from '../core/values.ts';

/**
 * The variables that the program fills in itself, where an argument says `${NAME}`. mcp-remote does
 * that for its headers, from the entry's own `env`, which no agent uses to expand arguments.
 */
export function selfExpanded(spec: ServerSpec): string[] {
  if (spec.transport !== 'stdio') return [];
  const words = [spec.command, ...spec.args].map(showValue);
  if (!words.some((word) => /(^|[\\/])mcp-remote(@|\.cmd$|$)/.test(word))) return [];
  const headers = words.filter((_, at) => words[at - 1] === '--header').join(' ');
  return Object.keys(spec.env).filter((name) => headers.includes(`\${${name}}`));
}
