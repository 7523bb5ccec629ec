import type { ServerSpec } from '../core/server.ts';
import { joinParts, partsOf, showValue, type Value } from '../core/values.ts';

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

/** The server with each of those as text, for the launcher, which would otherwise fill them in. */
export function leftToProgram(spec: ServerSpec): ServerSpec {
  const names = selfExpanded(spec);
  if (spec.transport !== 'stdio' || names.length === 0) return spec;
  const asText = (word: Value): Value =>
    joinParts(
      partsOf(word).map((part) =>
        typeof part !== 'string' && names.includes(part.variable) ? showValue([part]) : part,
      ),
    );
  return {
    ...spec,
    args: spec.args.map((word, at) => (spec.args[at - 1] === '--header' ? asText(word) : word)),
  };
}
