import { refusal } from './errors.ts';
import { type Inspection, PLAIN_NAME } from './inspection.ts';
import { INSPECTIONS } from './inspections.ts';
import { programName, type Settings } from './settings.ts';

/** A call that the settings allow. */
export interface Permit {
  program: string;
  args: string[];
  /** Absent when the program is open whole. */
  inspection?: Inspection;
}

function inspectionsOf(program: string): Inspection[] {
  const known = Object.hasOwn(INSPECTIONS, program) ? INSPECTIONS[program] : undefined;
  const hasOwnVersion = known?.some(({ command }) => command === '--version');
  return [...(hasOwnVersion ? [] : [{ command: '--version' }]), ...(known ?? [])];
}

function flagsOf({ flags = '', choices = {} }: Inspection): string[] {
  const limited = Object.entries(choices).map(([flag, values]) => `${flag} ${values.join('|')}`);
  return [...flags.split(' ').filter(Boolean), ...limited];
}

/** What a narrowed program may be given, such as `ps [-a, --all]`. */
export function usagesOf(program: string): string[] {
  return inspectionsOf(program).map((inspection) => {
    const flags = flagsOf(inspection).join(', ');
    return flags ? `${inspection.command} [${flags}]` : inspection.command;
  });
}

/** Decides a call, and throws when it is refused. Starts nothing. */
export function authorize({ programs, where }: Settings, cli: string, args: string[]): Permit {
  const program = programName(cli);
  const access = programs.get(program);
  if (!access) {
    const allowed = [...programs.keys()].join(', ') || 'none';
    throw refusal(
      'CLI_NOT_ALLOWED',
      `${JSON.stringify(cli)} is not an allowed program. Give a bare name, one of: ${allowed}. ` +
        `The user can allow another under "programs" in ${where}.`,
    );
  }
  if (args.some((arg) => arg.includes('\0'))) {
    throw refusal('UNSAFE_ARGUMENT', 'An argument cannot hold a NUL character.');
  }
  if (access === 'all') return { program, args };

  const refuse = (problem: string): Error =>
    refusal(
      'COMMAND_NOT_ALLOWED',
      `${problem} To open ${program} whole, the user sets "${program}": "all" under "programs" ` +
        `in ${where} and restarts this server.`,
    );
  const inspections = inspectionsOf(program);
  const inspection = inspections.findLast(({ command }) =>
    command.split(' ').every((word, index) => args[index] === word),
  );
  if (!inspection) {
    const commands = inspections.map(({ command }) => command).join(', ');
    throw refuse(`${program} is limited to arguments that begin with one of: ${commands}.`);
  }
  const words = inspection.command.split(' ');
  const rest = args.slice(words.length);
  const stranger = rest.find((_, index) => !isPermitted(inspection, rest, index));
  if (stranger !== undefined) {
    const flags = flagsOf(inspection).join(', ') || 'none';
    throw refuse(
      `${program} ${inspection.command} may not take ${JSON.stringify(stranger)}. Its flags: ${flags}.`,
    );
  }
  return { program, args: [...words, ...(inspection.forced ?? []), ...rest], inspection };
}

/**
 * Judges each argument alone, never as the value of the flag before it. So nothing slips through
 * where we and the program would disagree on which flags take a value.
 */
function isPermitted(inspection: Inspection, args: string[], index: number): boolean {
  const arg = args[index] ?? '';
  const { command, flags = '', joined = '', choices = {}, operand = PLAIN_NAME } = inspection;
  // After a bare flag such as --version, a word would be read as a subcommand or a script.
  if (command.startsWith('-')) return false;
  if (!arg.startsWith('-')) return operand.test(arg) || Object.values(choices).flat().includes(arg);

  const listed = flags.split(' ');
  const [, flag = arg, value] = /^(--[^=]+)=(.*)$/s.exec(arg) ?? /^(-\w)=?(.+)$/s.exec(arg) ?? [];
  const choice = choices[flag];
  if (choice) return choice.includes(value ?? args[index + 1] ?? '');
  if (listed.includes(arg)) return true;
  if (value !== undefined && (flag.startsWith('--') || joined.split(' ').includes(flag)))
    return listed.includes(flag) && operand.test(value);

  // Short flags in a row, and perhaps a count: `-sb`, `-n5` or `-5`.
  const [short, letters] = /^-(?=.)([a-z]*)\d*$/i.exec(arg) ?? [];
  return !!short && [...(letters || 'n')].every((letter) => listed.includes(`-${letter}`));
}
