import { isObject } from '../../core/objects.ts';
import { type Finding, quote, quotedList, warningFinding } from '../findings.ts';
import { fieldsOf, stringOf, type Tool } from '../protocol.ts';
import { propertiesOf, variantsOf } from '../schema.ts';
import { unknownMentions } from './mentions.ts';

const RULE = 'description';
/** In UTF-8, where scripts that say more with each character count for more. */
const SHORTEST_BYTES = 20;
const DESCRIBE = 'Say what the tool does, when to use it, and what it returns.';
export const HIDDEN_TEXT_HINT =
  'Remove them. In a server that is not yours, they may hide instructions.';

/** Joiners and tags belong in emoji and in some scripts, so only their misuse is matched. */
const HIDDEN = new RegExp(
  [
    '[\\0-\\x08\\x0b\\x0c\\x0e-\\x1f\\x7f-\\x9f\\u200b\\u202a-\\u202e\\u2060-\\u2064\\u2066-\\u2069\\ufeff]',
    '(?<=^|[ -~])[\\u200c\\u200d]',
    '(?<![\\u{1f3f4}\\u{e0000}-\\u{e007f}])[\\u{e0000}-\\u{e007f}]',
    '[\\u{e0000}-\\u{e007f}]{8}',
    '[\\u{e0100}-\\u{e01ef}]{2}',
  ].join('|'),
  'u',
);

export function descriptionFindings(tool: Tool, tools: ReadonlyMap<string, Tool>): Finding[] {
  const { description, inputSchema } = tool;
  const name = quote(tool.name);
  const text = stringOf(description).trim();
  const findings = hiddenFindings(name, tool);
  if (!text) findings.push(warningFinding(RULE, `${name} has no description.`, DESCRIBE));
  else if (Buffer.byteLength(text) < SHORTEST_BYTES || letters(text) === letters(tool.name)) {
    findings.push(warningFinding(RULE, `${name} has a thin description.`, DESCRIBE, [text]));
  }

  const undescribed = Object.entries(propertiesOf(inputSchema))
    .filter(([, schema]) => !isDescribed(schema, inputSchema))
    .map(([parameter]) => parameter);
  if (undescribed.length > 0) {
    const hint = 'Give each parameter a description, with its unit or an example.';
    findings.push(
      warningFinding(RULE, `${name} does not describe ${quotedList(undescribed)}.`, hint),
    );
  }

  for (const [side, names] of Object.entries(unknownMentions(text, tool, tools))) {
    if (names.length === 0) continue;
    const message = `The description of ${name} names ${quotedList(names)}, which its ${side} schema lacks.`;
    findings.push(
      warningFinding(RULE, message, 'Add it to the schema, or correct the description.'),
    );
  }
  return findings;
}

function letters(text: string): string {
  return text.toLowerCase().replace(/[\s_.-]/g, '');
}

function isDescribed(schema: unknown, root: unknown): boolean {
  const says = (part: unknown): boolean => stringOf(fieldsOf(part).description).trim() !== '';
  return says(schema) || variantsOf(schema, root).some(says);
}

/** Looks at every key and string of `value`, all of which may reach the model. */
export function hiddenFindings(subject: string, value: unknown): Finding[] {
  const match = firstHidden(value);
  if (!match) return [];
  const code = match[0].codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
  const message = `${subject} holds characters that the model reads and people cannot see, such as U+${code}.`;
  const before = match.input.slice(0, match.index).split(/\s/).slice(-8).join(' ');
  return [warningFinding(RULE, message, HIDDEN_TEXT_HINT, [`${before}<U+${code}>`])];
}

function firstHidden(value: unknown): RegExpExecArray | null {
  if (typeof value === 'string') return HIDDEN.exec(value);
  if (!isObject(value) && !Array.isArray(value)) return null;
  for (const [key, item] of Object.entries(value)) {
    const match = HIDDEN.exec(key) ?? firstHidden(item);
    if (match) return match;
  }
  return null;
}
