import { counted } from '../../core/text.ts';
import { type Finding, quote, quotedList, warningFinding } from '../findings.ts';
import { fieldsOf, stringOf, type Tool } from '../protocol.ts';
import { propertiesOf } from '../schema.ts';

/** Valid schemas that one agent or another will not take. */
export function agentSchemaFindings(tools: Tool[]): Finding[] {
  return [...tools.flatMap(oddParameters), ...olderDrafts(tools)];
}

function oddParameters({ name, inputSchema }: Tool): Finding[] {
  const odd = Object.keys(propertiesOf(inputSchema)).filter((key) => !/^[\w.-]{1,64}$/.test(key));
  if (odd.length === 0) return [];
  const finding = warningFinding(
    'schema',
    `${quote(name)} has a parameter name that makes Claude Code leave the tool out.`,
    'Rename the parameter, with 1 to 64 letters, digits, _ . or -.',
    [`inputSchema: ${quotedList(odd)}`],
  );
  return [{ ...finding, tool: name, breaks: ['claude-code'] }];
}

/** One finding for the server, as its SDK writes the same draft into every tool. */
function olderDrafts(tools: Tool[]): Finding[] {
  const names = tools
    .filter(({ outputSchema }) => stringOf(fieldsOf(outputSchema).$schema).includes('/draft-0'))
    .map(({ name }) => name);
  if (names.length === 0) return [];
  const finding = warningFinding(
    'schema',
    `Some releases of Claude Desktop refuse to call ${counted(names.length, 'tool')} whose outputSchema is draft-07 or older.`,
    'Update Claude Desktop or the server. Its author can take "$schema" out of each output schema.',
    [quotedList(names)],
  );
  return [{ ...finding, breaks: ['claude-desktop'] }];
}
