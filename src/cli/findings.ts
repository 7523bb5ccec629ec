import { CodedError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import { printable } from '../core/printable.ts';
import { counted } from '../core/text.ts';
import { type Finding, isError } from '../probe/findings.ts';
import { marks, style } from './style.ts';

const MAX_SHOWN = { error: 20, warning: 5 };
const MIN_WIDTH = 40;

/** Makes untrusted text printable, on a single line. */
export function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]/g, ' ');
}

/** Wraps text to the terminal's width. Piped output stays unwrapped, for grep. */
export function wrapped(text: string, indent: number): string {
  const { isTTY, columns } = process.stdout;
  const width = Math.max((columns || 80) - indent, MIN_WIDTH);
  // A command that is broken over two lines cannot be copied.
  if (!isTTY || text.length <= width || /(mcp-install|create-mcp-server) /.test(text)) return text;
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, 'g')) ?? [];
  return lines.join(`\n${' '.repeat(indent)}`);
}

/** Findings with one rule and one fix share a block, so that a thousand tools stay readable. */
export function findingsText<Item extends Finding>(
  findings: Item[],
  subjectOf: (finding: Item) => string = () => '',
): string {
  return groupBy(findings, (one) =>
    JSON.stringify([one.rule, one.severity, one.hint, subjectOf(one)]),
  )
    .map((group) => {
      const [first] = group;
      const [mark, paint] = isError(first)
        ? [marks.failed, style.red]
        : [marks.warning, style.yellow];
      const limit = MAX_SHOWN[first.severity];
      const rest = group.length - limit;
      return [
        `${mark} ${paint(style.bold(first.rule))}  ${subjectOf(first)}`.trimEnd(),
        ...group.slice(0, limit).flatMap(bodyOf),
        ...(rest > 0 ? [style.dim(`  and ${rest} more like these, which --json lists`)] : []),
        `  ${style.dim('→')} ${style.cyan(wrapped(oneLine(first.hint), 4))}`,
      ].join('\n');
    })
    .join('\n\n');
}

function bodyOf({ message, evidence = [] }: Finding): string[] {
  const quoted = evidence.map((line) => style.dim(`  │ ${oneLine(line)}`));
  return [`  ${wrapped(oneLine(message), 2)}`, ...quoted];
}

/** Joins sections with blank lines. With no `last` lines, a blank line is left before the error. */
export function page(sections: (string | false | undefined)[], last: string[]): string {
  return [...sections.filter(Boolean), last.filter(Boolean).join('\n')]
    .join('\n\n')
    .replace(/\n\n$/, '\n');
}

/** The summary line if the findings pass, or else the error to exit with. */
export function verdictOf(
  findings: Finding[],
  code: string,
  strict = false,
): { line: string; failure?: CodedError } {
  const errors = findings.filter(isError).length;
  const warnings = findings.length - errors;
  const counts = [errors && counted(errors, 'error'), warnings && counted(warnings, 'warning')];
  const found = counts.filter(Boolean).join(' and ');
  if (errors === 0 && !(strict && warnings > 0)) {
    return { line: `${marks.done} ${found ? `No errors, ${found}` : 'No problems found'}` };
  }
  const hint = errors
    ? 'Follow the fix that each one gives, then run the command again.'
    : 'Follow the fix that each one gives, or leave out --strict.';
  return { line: '', failure: new CodedError(code, `Found ${found}.`, { hint }) };
}
