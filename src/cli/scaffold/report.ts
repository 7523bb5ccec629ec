import { currentHost } from '../../core/host.ts';
import { printable, shellWord } from '../../core/printable.ts';
import { withRunnableCommands } from '../command-names.ts';
import { marks, style } from '../style.ts';

const WIDEST_ALIGNED = 40;

export interface Section {
  heading: string;
  lines: string[];
}

/** A command to type, and what it does. */
export type NextStep = [command: string, purpose?: string];

export function commandLine(words: string[]): string {
  return printable(words.map(shellWord).join(' '));
}

export function flagWords(flag: string, value?: string): string[] {
  return value ? [flag, value] : [];
}

export function notesSection(notes: string[]): Section[] {
  const lines = notes.flatMap((note) => `${marks.note} ${printable(note)}`.split('\n'));
  return lines.length > 0 ? [{ heading: 'Good to know', lines }] : [];
}

export function stepsSection(given: NextStep[]): Section {
  // Commands are respelt before they are measured.
  const steps = given.map(
    ([command, purpose]): NextStep => [withRunnableCommands(command, currentHost()), purpose],
  );
  const aligned = steps.filter(([command, purpose]) => purpose && command.length < WIDEST_ALIGNED);
  const width = Math.max(0, ...aligned.map(([command]) => command.length));
  const lines = steps.map(([command, purpose]) =>
    purpose
      ? `${style.cyan(command.padEnd(width))}  ${style.dim(`# ${purpose}`)}`
      : style.cyan(command),
  );
  return { heading: 'Next', lines };
}

/** For a log or a pipe. */
export function plainReport(sections: Section[]): string {
  const [first, ...rest] = sections;
  const block = (heading: string, lines: string[]): string =>
    [heading, ...lines.map((line) => line && `  ${line}`)].join('\n');
  return [
    block(`${marks.done} ${first?.heading}`, first?.lines ?? []),
    ...rest.map(({ heading, lines }) => block(style.bold(heading), lines)),
  ].join('\n\n');
}
