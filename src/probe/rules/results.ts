import { messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/objects.ts';
import { errorFinding, type Finding, quote, warningFinding } from '../findings.ts';
import {
  type Era,
  type Fields,
  fieldsOf,
  stringOf,
  type Tool,
  type ToolResult,
  textBlocksOf,
} from '../protocol.ts';
import { describeError, type Reply } from '../replies.ts';
import { BLOCK, LEAVE_OUT, RESULT, typeMismatches } from './shapes.ts';
import { leavesOf, textVsStructuredFindings } from './text-vs-structured.ts';

const RULE = 'bad-result';
/** The fields that each kind of content block needs. */
const BLOCK_FIELDS = new Map([
  ['text', ['text']],
  ['image', ['data', 'mimeType']],
  ['audio', ['data', 'mimeType']],
  ['resource_link', ['uri', 'name']],
]);
/** Frames as JavaScript, Java, .NET, Python, Go and Rust print them. */
const STACK_FRAME =
  /^\s*at \S.*(:\d+:\d+\)?|\.(java|kt):\d+\)|:line \d+)$|Traceback \(most recent call|^\s*File ".+", line \d+|^goroutine \d+ \[|panicked at /;
const INTERNAL_PATH =
  /(?<![\w:/.])(\/(home|Users|root|usr|var|opt|srv|app|etc|tmp|private)\/[^\s'":,)]+|[A-Z]:\\[^\s'":,)]+)/g;
/** The path of a request to an API, which may well begin with /app or /home. */
const ROUTE = /(?<=\b(?:GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE) )\/\S+/g;
const LONGEST_LINE_READ = 1000;

export async function resultFindings(
  tool: Tool,
  args: Fields,
  { result, error }: Reply,
  era: Era,
): Promise<Finding[]> {
  const name = quote(tool.name);
  if (error) {
    const message = `${name} failed with a protocol error, which the model may never see.`;
    const hint = 'Report a failure as a result with "isError": true and a message to act on.';
    return [
      warningFinding(RULE, message, hint, describeError(error)),
      ...leakFindings(name, error, args),
    ];
  }
  if (result.resultType === 'input_required') return [];
  const malformed = shapeFindings(name, result, era);
  return [
    ...malformed,
    ...(await outputFindings(tool, result)),
    ...(result.isError
      ? leakFindings(name, [textBlocksOf(result), result.structuredContent], args)
      : []),
    ...(malformed.length === 0 ? textVsStructuredFindings(name, result, args) : []),
  ];
}

export function shapeFindings(name: string, result: ToolResult, era: Era): Finding[] {
  const { content, structuredContent, resultType } = result;
  const hint = 'Return "content": [{"type": "text", "text": "..."}] from every call.';
  const bad = (problem: string, value: unknown, fix = hint): Finding[] => [
    errorFinding(RULE, `The result of ${name} ${problem}.`, fix, [JSON.stringify(value)]),
  ];
  if (!Array.isArray(content)) return bad('has no "content" list: agents show "no output"', result);
  const broken = content.findIndex((block) => !isBlock(fieldsOf(block)));
  if (broken >= 0) {
    const fix = 'A text block needs "text"; an image needs "mimeType" and bare base64 "data".';
    return bad('has a content block that agents reject', content[broken], fix);
  }
  const mistyped = [
    ...typeMismatches(result, RESULT),
    ...content.flatMap((block, index) => typeMismatches(block, BLOCK, `content[${index}].`)),
  ];
  if (mistyped.length > 0) {
    const message = `The result of ${name} has a field of the wrong type, so agents reject it.`;
    return [errorFinding(RULE, message, LEAVE_OUT, mistyped.slice(0, 5))];
  }
  if (era === 'modern' && resultType !== 'complete') {
    return bad('has no "resultType"', result, 'Add "resultType": "complete" to modern results.');
  }
  if (era === 'legacy' && structuredContent !== undefined && !isObject(structuredContent)) {
    const fix = 'Wrap it, as in {"result": ...}.';
    return bad('has structuredContent that is not an object', structuredContent, fix);
  }
  const isBlank = content.every(({ type, text }) => type === 'text' && !text.trim());
  if (!isBlank || structuredContent !== undefined) return [];
  return [warningFinding(RULE, `The result of ${name} is empty: agents show "no output".`, hint)];
}

function isBlock(block: Fields): boolean {
  if (block.type === 'resource') {
    const { uri, text, blob } = fieldsOf(block.resource);
    return typeof uri === 'string' && (typeof text === 'string' || isBase64(blob));
  }
  const isValid = (field: string): boolean =>
    field === 'data' ? isBase64(block.data) : typeof block[field] === 'string';
  return BLOCK_FIELDS.get(stringOf(block.type))?.every(isValid) ?? false;
}

function isBase64(value: unknown): boolean {
  return typeof value === 'string' && !/[^A-Za-z\d+/=\s]/.test(value);
}

async function outputFindings(
  { name, outputSchema }: Tool,
  result: ToolResult,
): Promise<Finding[]> {
  const { structuredContent, isError } = result;
  if (!isObject(outputSchema) || (isError && structuredContent === undefined)) return [];
  if (structuredContent === undefined) {
    const message = `${quote(name)} has an output schema, but returned no structuredContent.`;
    return [errorFinding(RULE, message, 'Return structuredContent, or remove the output schema.')];
  }
  const { violations } = await import('../validate.ts');
  try {
    const evidence = violations(outputSchema, structuredContent);
    if (evidence.length === 0) return [];
    const hint = isError
      ? 'Allow the error in the output schema, or send errors as text alone: 1.x clients check both.'
      : 'Make the output and its schema agree: agents reject the result.';
    return [
      errorFinding(RULE, `The output of ${quote(name)} breaks its own schema.`, hint, evidence),
    ];
  } catch (error) {
    const message = `The output of ${quote(name)} cannot be checked against its schema.`;
    return [
      warningFinding('schema', message, 'Correct or simplify the schema.', [messageOf(error)]),
    ];
  }
}

function leakFindings(name: string, failure: unknown, args: Fields): Finding[] {
  const lines = leavesOf(failure)
    .flatMap((leaf) => (typeof leaf === 'string' ? leaf.split(/\r?\n|\\n/) : []))
    .filter((line) => line.length < LONGEST_LINE_READ);
  const hint = 'Log the detail on stderr, and return a message that the model can act on.';
  const frames = [...new Set(lines.filter((line) => STACK_FRAME.test(line)))];
  if (frames.length > 0) {
    return [
      warningFinding(RULE, `An error from ${name} holds a stack trace.`, hint, frames.slice(0, 3)),
    ];
  }
  const given = leavesOf(args)
    .map(stringOf)
    .concat(lines.flatMap((line) => line.match(ROUTE) ?? []))
    .filter((leaf) => /[/\\]./.test(leaf));
  const isCallers = (path: string): boolean =>
    given.some((leaf) => leaf.includes(path) || path.includes(leaf));
  const paths = lines.flatMap((line) => line.match(INTERNAL_PATH) ?? []);
  const leak = paths.find((path) => !isCallers(path));
  return leak
    ? [warningFinding(RULE, `An error from ${name} holds an internal path.`, hint, [leak])]
    : [];
}
