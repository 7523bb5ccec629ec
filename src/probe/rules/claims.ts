import { errorFinding, type Finding, quote, warningFinding } from '../findings.ts';
import { fieldsOf, stringOf, type Tool } from '../protocol.ts';
import { nodesOf } from '../schema.ts';

const RULE = 'contract-changed';
const HINT = 'Read the change, and accept it with --update if you meant it.';
/** What the protocol takes each hint to be when it is absent. */
const DEFAULTS = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};

/** Changes in what a tool says of itself. A snapshot from 0.1.0 recorded none of it. */
export function claimFindings(before: Tool, after: Tool): Finding[] {
  return [
    ...(before.description === undefined ? [] : addedText(before, after)),
    ...(before.annotations === undefined ? [] : flippedHints(before, after)),
  ];
}

/** The model follows whatever a description says, and no pattern tells an instruction from a fact. */
function addedText(before: Tool, after: Tool): Finding[] {
  // A new argument passes, as a new tool does.
  const paths = new Set(nodesOf(before.inputSchema).map(({ path }) => path));
  const known = new Set(sentencesOf(before, paths));
  const added = sentencesOf(after, paths).filter((sentence) => !known.has(sentence));
  if (added.length === 0) return [];
  const message = `The descriptions of ${quote(after.name)} tell the model something new.`;
  return [warningFinding(RULE, message, HINT, added.slice(0, 5))];
}

function sentencesOf({ description, inputSchema }: Tool, paths: Set<string>): string[] {
  const nodes = nodesOf(inputSchema).filter(({ path }) => paths.has(path));
  return [description, ...nodes.map(({ schema }) => schema.description)]
    .flatMap((text) =>
      stringOf(text)
        .replace(/\s+/g, ' ')
        .trim()
        .split(/(?<=[.!?]) /),
    )
    .filter(Boolean);
}

function flippedHints(before: Tool, after: Tool): Finding[] {
  return Object.entries(DEFAULTS).flatMap(([hint, otherwise]) => {
    const [was, is] = [before, after].map((tool) => fieldsOf(tool.annotations)[hint] ?? otherwise);
    if (was === is) return [];
    // Users let read-only tools run unasked.
    const make = hint === 'readOnlyHint' && was === true ? errorFinding : warningFinding;
    const change = `from ${JSON.stringify(was)} to ${JSON.stringify(is)}`;
    return make(RULE, `In ${quote(after.name)}, ${hint} changed ${change}.`, HINT);
  });
}
