import type { Command } from 'commander';
import {
  ADDONS,
  CI_IDS,
  DEFAULT_CI,
  DEFAULT_TEMPLATE,
  TEMPLATE_IDS,
} from '../../scaffold/catalog.ts';
import type { GenerateOptions } from '../../scaffold/generate.ts';
import { withoutCredentials } from '../../scaffold/template-source.ts';
import { defineRegistration, type SelectionFlags, type TimeoutFlags } from '../install-flags.ts';
import { addonOptionsIn, addonWords, commaList, defineAddonFlags } from './addon-flags.ts';
import { flagWords } from './report.ts';

export const DEFAULT_DIRECTORY = 'my-mcp-server';

export interface CreateFlags extends SelectionFlags, TimeoutFlags {
  template?: string;
  name?: string;
  description?: string;
  with?: string[];
  ci?: string;
  packageManager?: string;
  install?: boolean;
  git?: boolean;
  register?: boolean;
}

/** The options for a new project, from flags or from the wizard. */
export interface Answers extends Partial<GenerateOptions> {
  register?: boolean;
}

export function defineCreateFlags(command: Command): void {
  const templates = `${TEMPLATE_IDS.join(', ')}, or a folder or git URL`;
  command
    .argument('[dir]', 'a new or empty folder')
    .option('-t, --template <template>', `${templates} (default: ${DEFAULT_TEMPLATE})`)
    .option('--name <name>', "the server's name (default: the folder's)")
    .option('--description <text>', 'what the server is for, in 20 to 240 characters')
    .option('--with <addons>', `any of ${ADDONS.map(({ id }) => id).join(', ')}`, commaList)
    .option('--ci <pipeline>', `${CI_IDS.join(', ')} (default: ${DEFAULT_CI})`)
    .option('--package-manager <name>', 'npm, pnpm, yarn, bun, uv or pip (default: the one in use)')
    .option('--install', "install a team's template too, which runs its code")
    .option('--no-install', 'write the files, and neither install nor build')
    .option('--no-git', 'start no git repository')
    .option('--register', 'then deploy the server and add it to your agents');
  defineRegistration(command.optionsGroup('With --register:')).optionsGroup('Options:');
  defineAddonFlags(command);
}

export function answersIn(directory: string | undefined, flags: CreateFlags): Answers {
  const { template, name, description, ci, packageManager, install, git, register } = flags;
  const addons = flags.with;
  const addonOptions = addonOptionsIn(flags, addons ?? [], (id) => `Add --with ${id}.`);
  const project = { directory, template, name, description, ci, packageManager };
  return { ...project, addons, addonOptions, install, git, register };
}

/** The command-line arguments that create the same project without prompts. */
export function createWords(answers: Answers, flags: CreateFlags): string[] {
  const { directory = '.', template, addons, install, git } = answers;
  return [
    directory.replace(/^(?=-|(add|pack|help)$)/, './'),
    ...flagWords('--template', template && withoutCredentials(template)),
    ...flagWords('--name', answers.name),
    ...flagWords('--description', answers.description),
    ...flagWords('--with', addons?.join(',')),
    ...addonWords(answers.addonOptions ?? {}),
    ...flagWords('--ci', answers.ci),
    ...flagWords('--package-manager', answers.packageManager),
    ...(install === undefined ? [] : [install ? '--install' : '--no-install']),
    ...(git === false ? ['--no-git'] : []),
    ...(answers.register ? ['--register'] : []),
    ...registerWords(flags),
  ];
}

export function registerWords({ agent, scope, timeout }: CreateFlags): string[] {
  return [
    ...flagWords('--agent', agent?.join(',')),
    ...flagWords('--scope', scope),
    ...flagWords('--timeout', timeout),
  ];
}
