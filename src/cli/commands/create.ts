import { usageError } from '../../core/errors.ts';
import type { RegisterRequest } from '../../install/incoming.ts';
import { slug } from '../../scaffold/identity.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { selectionOf, timeoutsOf } from '../install-flags.ts';
import {
  answersIn,
  type CreateFlags,
  createWords,
  DEFAULT_DIRECTORY,
  defineCreateFlags,
  registerWords,
} from '../scaffold/create-flags.ts';
import { createdSection, nextSection, openFirstSection } from '../scaffold/create-report.ts';
import { commandLine, type NextStep, notesSection, plainReport } from '../scaffold/report.ts';

export const command: CliCommand<CreateFlags> = {
  writes: true,
  define: defineCreateFlags,
  examples: [
    'create-mcp-server',
    'create-mcp-server shop --register -a claude-code,cursor,kiro --yes',
    'create-mcp-server api -t http --with openapi --openapi ./api.yaml --ci gitlab --yes',
    'create-mcp-server shop -t ./team-template --dry-run --json',
  ],
  async run({ operands, flags, interactive, context }): Promise<Outcome> {
    const { dryRun = false } = flags;
    const { cwd } = context.host;
    const request = await registrationIn(flags);
    const answers = answersIn(operands[0], flags);
    const wizard = interactive ? await import('../scaffold/create-wizard.ts') : undefined;
    const ask = await wizard?.askForProject(answers, context);

    const fallback = flags.yes ? DEFAULT_DIRECTORY : undefined;
    const directory = answers.directory ?? (slug(answers.name ?? '') || fallback);
    if (!directory) {
      const hint = `Name a new or empty one, as in: create-mcp-server ${DEFAULT_DIRECTORY}`;
      throw usageError('usage', 'Say which folder the project should go in.', hint);
    }
    const working = ask?.working() ?? context;
    // Registering needs the packages, and builds by itself.
    const steps = answers.register ? { install: true, build: false } : {};
    const { generateProject } = await import('../../scaffold/generate.ts');
    const project = await generateProject({ ...answers, ...steps, directory, dryRun }, working);

    const registrar = answers.register && !dryRun && (await import('../scaffold/registration.ts'));
    const registration = registrar
      ? await registrar.registerProject(project.root, request, working)
      : undefined;
    if (answers.register && dryRun) project.notes.push('It would then be built and registered.');

    async function text(): Promise<string> {
      const created = createdSection(project, cwd, dryRun);
      const registered = await registration?.text();
      if (registered) created.lines.push('', ...registered.split('\n'));
      const isAdded = Boolean(registration && !registration.failure);
      const register: NextStep = [
        commandLine(['mcp-install', 'register', '.', ...registerWords(flags)]),
        isAdded ? 'after a change' : 'add it to your agents',
      ];
      const sections = [
        created,
        ...notesSection(project.notes),
        ...(dryRun ? [] : openFirstSection(project)),
        ...(dryRun ? [] : nextSection(project, context.host, register)),
      ];
      const { packageManager } = project;
      const words = createWords({ ...answers, directory, packageManager }, flags);
      return ask?.report(sections, words) ?? plainReport(sections);
    }
    const data = { ...project, dryRun, registration: registration?.data };
    return { data, text, failure: registration?.failure };
  },
};

/** Validates the registration flags first, so that a mistyped agent fails before the install. */
async function registrationIn(flags: CreateFlags): Promise<RegisterRequest> {
  const request = { ...selectionOf(flags), ...timeoutsOf(flags) };
  if (!flags.register) {
    const unused = (['agent', 'scope', 'timeout'] as const).find((name) => name in flags);
    if (!unused) return request;
    throw usageError('usage', `--${unused} does nothing without --register.`, 'Add --register.');
  }
  if (flags.install === false) {
    const message = '--register has to install and build the project, which --no-install forbids.';
    throw usageError('usage', message, 'Leave one of the two out.');
  }
  const { namedAgents } = await import('../../install/selection.ts');
  namedAgents(request);
  return request;
}
