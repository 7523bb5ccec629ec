import type { Connection } from '../connection.ts';
import { errorFinding, type Finding, quote, quotedList, warningFinding } from '../findings.ts';
import type { Tool } from '../protocol.ts';

/** Model APIs take at most this, and agents send `mcp__SERVER__TOOL`. */
const LONGEST_PREFIXED = 64;

export function offerFindings({ capabilities }: Connection, tools: Tool[]): Finding[] {
  if (tools.length > 0) {
    if (capabilities.tools) return [];
    const message = 'The server has tools but does not declare them, so agents never ask.';
    return [errorFinding('no-tools', message, 'Add "tools": {} to its capabilities.')];
  }
  const others = ['resources', 'prompts'].filter((kind) => capabilities[kind]);
  const hint = 'Register a tool before the server connects, and check what would switch tools off.';
  return others.length > 0 && !capabilities.tools
    ? [
        warningFinding(
          'no-tools',
          `The server offers no tools, only ${others.join(' and ')}.`,
          hint,
        ),
      ]
    : [errorFinding('no-tools', 'The server offers no tools.', hint)];
}

/** `server` is the name that the server is, or would be, registered under. */
export function nameFindings(tools: Tool[], server: string): Finding[] {
  const findings: Finding[] = [];
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const { name } of tools) (seen.has(name) ? repeated : seen).add(name);
  if (repeated.size > 0) {
    const message = `More than one tool is named ${quotedList([...repeated])}.`;
    findings.push(errorFinding('tool-name', message, 'Give each tool a name of its own.'));
  }
  for (const name of seen) {
    const finding = judgeName(name, `mcp__${server}__${name}`);
    if (finding) findings.push({ ...finding, tool: name });
  }
  return findings;
}

function judgeName(name: string, prefixed: string): Finding | undefined {
  const plain = 'Use only letters, digits, _ and -.';
  if (!/^[\w.-]+$/.test(name)) {
    return errorFinding('tool-name', `${quote(name)} is not a name that agents accept.`, plain);
  }
  if (prefixed.length > LONGEST_PREFIXED) {
    const message = `${quote(name)} is over ${LONGEST_PREFIXED} characters once agents prefix it.`;
    const hint = 'Shorten the name of the tool, or register the server under a shorter one.';
    return errorFinding('tool-name', message, hint, [`${prefixed} (${prefixed.length})`]);
  }
  if (!name.includes('.')) return undefined;
  return warningFinding(
    'tool-name',
    `${quote(name)} has a dot, which agents rewrite or reject.`,
    plain,
  );
}
