import { usageError } from '../../core/errors.ts';
import type { Addon, AddonOutput, Question } from '../addon.ts';
import { literal, objectSource } from '../source.ts';

/** The programs that the add-on knows inspecting subcommands of. */
export const KNOWN_PROGRAMS = [
  'az',
  'aws',
  'docker',
  'dotnet',
  'gcloud',
  'gh',
  'git',
  'helm',
  'kubectl',
  'node',
  'npm',
  'terraform',
];

interface Options {
  clis?: string[];
  openClis?: string[];
}

function programNames(typed: string[], flag: string): string[] {
  return typed.map((word) => {
    const name = word.toLowerCase().replace(/\.(exe|cmd)$/, '');
    if (/^[a-z\d][\w.+-]*$/.test(name)) return name;
    throw usageError(
      'bad-program',
      `${flag} ${word} is not the name of a program.`,
      'Give a bare name such as git. Programs are found on PATH, never by a path.',
    );
  });
}

export const cliAddon: Addon<Options> = {
  id: 'cli',
  summary: 'Run allow-listed command-line programs',
  needs: ['typescript'],
  flags: [
    {
      name: 'clis',
      value: 'names',
      list: true,
      description: `programs that may inspect (default: ${KNOWN_PROGRAMS.join(', ')})`,
    },
    {
      name: 'open-clis',
      value: 'names',
      list: true,
      description: 'programs that may be given any arguments, and so can run any code',
    },
  ],

  *questions(options: Options): Iterable<Question> {
    yield {
      flag: 'clis',
      kind: 'multiselect',
      message: 'Which programs may agents run? Each is limited to subcommands that only inspect.',
      choices: KNOWN_PROGRAMS.map((value) => ({ value })),
      initial: KNOWN_PROGRAMS,
      required: true,
    };
    yield {
      flag: 'open-clis',
      kind: 'multiselect',
      message: 'Open any of them whole? An agent could then run any code through it.',
      choices: (options.clis ?? KNOWN_PROGRAMS).map((value) => ({ value })),
    };
  },

  compute({ clis = KNOWN_PROGRAMS, openClis = [] }: Options): AddonOutput {
    const open = programNames(openClis, '--open-clis');
    const names = [...new Set([...programNames(clis, '--clis'), ...open])].sort();
    const access = names.map(
      (name) => [name, literal(open.includes(name) ? 'all' : 'inspect')] as const,
    );
    const content = `import type { Access } from './settings.ts';

/** The allow-list, unless config.json has "programs". */
export const DEFAULT_PROGRAMS: Record<string, Access> = ${objectSource(access, true)};
`;
    const unknown = names.filter((name) => !KNOWN_PROGRAMS.includes(name) && !open.includes(name));
    return {
      files: [{ path: 'src/commands/defaults.ts', content }],
      notes: [
        ...(open.length > 0 ? [`Agents can run any code through: ${open.join(', ')}.`] : []),
        ...unknown.map(
          (name) =>
            `${name} may only be given --version. List more in src/commands/inspections.ts.`,
        ),
      ],
    };
  },
};
