import { CodedError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import { printable } from '../core/printable.ts';
import { counted } from '../core/text.ts';
import { type Finding, isError } from '../probe/findings.ts';
import { marks, style } from './style.ts';

const MOST_ALIKE = { error: 20, warning: 5 };
const NARROWEST = 40;

/** Foreign text that must not start a line of its own. */
export function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]/g, ' ');
}

/** Lines that fit the terminal. In a pipe, a sentence stays whole for grep. */
export function wrapped(text: string, indent: number): string {
  const { isTTY, columns } = process.stdout;
  const width = Math.max((columns || 80) - indent, NARROWEST);
  if (!isTTY || text.length <= width) return text;
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, 'g')) ?? [];
  return lines.join(`\n${' '.repeat(indent)}`);
}

/** Findings with one rule and one fix share a block, so that a thousand tools stay readable. */
export function findingsText<One extends Finding>(
  findings: One[],
  subjectOf: (finding: One) => string = () => '',
): string {
  return groupBy(findings, (one) =>
    JSON.stringify([one.rule, one.severity, one.hint, subjectOf(one)]),
  )
    .map((alike) => {
      const [first] = alike;
      const [mark, paint] = isError(first)
        ? [marks.failed, style.red]
        : [marks.warning, style.yellow];
      const most = MOST_ALIKE[first.severity];
      const rest = alike.length - most;
      return [
        `${mark} ${paint(style.bold(first.rule))}  ${subjectOf(first)}`.trimEnd(),
        ...alike.slice(0, most).flatMap(bodyOf),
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

/** Sections with an empty line between them, and before the failure that follows an empty `last`. */
export function page(sections: (string | false | undefined)[], last: string[]): string {
  return [...sections.filter(Boolean), last.filter(Boolean).join('\n')]
    .join('\n\n')
    .replace(/\n\n$/, '\n');
}

/** The last line of a report that passed, or else the failure that takes its place. */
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
