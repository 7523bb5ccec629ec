import { isObject } from '../../core/objects.ts';
import type { Connection } from '../connection.ts';
import { errorFinding, type Finding, quote, quotedList } from '../findings.ts';
import { type Era, type Fields, fieldsOf, type Tool } from '../protocol.ts';
import { propertiesOf } from '../schema.ts';
import type { ToolList } from '../tools.ts';
import { HANDSHAKE, LEAVE_OUT, PAGE, TOOL, typeMismatches } from './shapes.ts';

const RULE = 'bad-result';

/** What clients insist on in the handshake and the tool list, before they look at any meaning. */
export function envelopeFindings(
  { era, handshake }: Pick<Connection, 'era' | 'handshake'>,
  { tools, pages }: ToolList,
): Finding[] {
  const opening = era === 'legacy' ? 'initialize' : 'server/discover';
  const { name, version } = fieldsOf(handshake.serverInfo);
  const identity = {
    'serverInfo.name': typeof name === 'string',
    'serverInfo.version': typeof version === 'string',
  };
  const cacheHint = 'Add "resultType": "complete", "ttlMs": 0 and "cacheScope": "private".';
  return [
    ...lacking(opening, 'Return "capabilities", and "serverInfo" with a name and a version.', {
      capabilities: handshake.capabilities !== undefined,
      ...(era === 'legacy' && identity),
    }),
    ...(era === 'modern' && pages[0]
      ? lacking('a modern tools/list', cacheHint, cacheFields(pages[0]))
      : []),
    ...mistyped(opening, typeMismatches(handshake, HANDSHAKE)),
    ...mistyped('tools/list', [...new Set(pages.flatMap((page) => typeMismatches(page, PAGE)))]),
    ...tools.flatMap((tool) => listingFindings(tool, era)),
  ];
}

function cacheFields({ resultType, ttlMs, cacheScope }: Fields): Record<string, boolean> {
  return {
    resultType: resultType === 'complete',
    ttlMs: Number.isInteger(ttlMs) && (ttlMs as number) >= 0,
    cacheScope: cacheScope === 'public' || cacheScope === 'private',
  };
}

function lacking(method: string, hint: string, present: Record<string, boolean>): Finding[] {
  const missing = Object.keys(present).filter((field) => !present[field]);
  if (missing.length === 0) return [];
  return [errorFinding(RULE, `The reply to ${method} lacks a valid ${quotedList(missing)}.`, hint)];
}

function mistyped(method: string, evidence: string[]): Finding[] {
  if (evidence.length === 0) return [];
  const message = `The reply to ${method} has a field of the wrong type, so agents reject it.`;
  return [errorFinding(RULE, message, LEAVE_OUT, evidence)];
}

function listingFindings(tool: Tool, era: Era): Finding[] {
  // Only the modern era lets output be something other than an object.
  const hasOutput = era === 'legacy' && isObject(tool.outputSchema);
  const roots = hasOutput ? ['inputSchema', 'outputSchema'] : ['inputSchema'];
  const problems: [problem: string, hint: string, evidence: string[]][] = [
    ['has a field of the wrong type', LEAVE_OUT, typeMismatches(tool, TOOL)],
    [
      'has a schema that is not of type "object"',
      'Put "type": "object" at the top of the schema, even for a tool with no parameters.',
      roots
        .filter((root) => tool[root] === undefined || isObject(tool[root]))
        .filter((root) => fieldsOf(tool[root]).type !== 'object')
        .map((root) => `${root}: ${JSON.stringify(tool[root]) ?? 'missing'}`),
    ],
    [
      'has a property whose schema is not an object',
      'Write {} for any value, in place of true: 1.x clients take nothing but objects here.',
      roots.flatMap((root) =>
        Object.entries(propertiesOf(tool[root]))
          .filter(([, schema]) => !isObject(schema))
          .map(([name, schema]) => `${root}.properties.${name}: ${JSON.stringify(schema)}`),
      ),
    ],
  ];
  return problems
    .filter(([, , evidence]) => evidence.length > 0)
    .map(([problem, hint, evidence]) => {
      const message = `${quote(tool.name)} ${problem}, so OpenCode and other strict agents drop the whole tool list.`;
      const finding = errorFinding('schema', message, hint, evidence.slice(0, 5));
      return { ...finding, tool: tool.name, breaks: ['opencode'] };
    });
}
