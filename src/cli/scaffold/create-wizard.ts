import { basename, join, resolve } from 'node:path';
import { detectAgents } from '../../agents/detect.ts';
import type { Context } from '../../core/host.ts';
import type { TemplateId } from '../../core/project.ts';
import { ADDONS, addonsFor, CI_IDS, DEFAULT_TEMPLATE, fits } from '../../scaffold/catalog.ts';
import {
  descriptionProblem,
  nameProblem,
  slug,
  starterDescription,
} from '../../scaffold/identity.ts';
import { assertEmptyFolder, folderProblem } from '../../scaffold/plan.ts';
import { templateSource } from '../../scaffold/template-source.ts';
import { workspaceAround } from '../../scaffold/workspace.ts';
import { Asker, columns } from './ask.ts';
import { type Answers, DEFAULT_DIRECTORY } from './create-flags.ts';

const TEMPLATE_SUMMARIES: Record<TemplateId, string> = {
  sdk: 'TypeScript · stdio · the official SDK',
  raw: 'TypeScript · stdio · no dependency, starts fastest',
  http: 'TypeScript · HTTP  · the official SDK, with a container',
  'raw-http': 'TypeScript · HTTP  · no dependency, with a container',
  python: 'Python     · stdio and HTTP · the official SDK',
};
const MOST_AGENTS_NAMED = 3;

/** Asks for whatever the flags did not give, and fills it into `answers`. */
export async function askForProject(answers: Answers, context: Context): Promise<Asker> {
  const { host } = context;
  // A wrong flag is refused before anyone answers a question.
  if (answers.template !== undefined) templateSource(answers.template, host);
  const ask = new Asker('create-mcp-server', context);
  await askForIdentity(ask, answers);

  const templates = columns(Object.entries(TEMPLATE_SUMMARIES));
  answers.template ??= await ask.select('Which template?', templates, DEFAULT_TEMPLATE);
  const source = templateSource(answers.template, host);
  if (source.kind === 'ours') {
    await askForAddons(ask, answers, source.id);
    // A pipeline runs only from a repository's root.
    const root = resolve(host.cwd, answers.directory ?? '');
    const isMember = source.id !== 'python' && (await workspaceAround(root, host));
    if (!isMember) answers.ci ??= await ask.pipeline(CI_IDS);
  } else if (!answers.register) {
    answers.install ??= await ask.confirm("Install dependencies? That runs the template's code.");
  }
  if (answers.install === false) return ask;

  const agents = detectAgents(host).map(({ name }) => name);
  const named = agents.length > MOST_AGENTS_NAMED ? [`your ${agents.length} agents`] : agents;
  const list = new Intl.ListFormat('en').format(named) || 'Claude Code';
  answers.register ??= await ask.confirm(`Add it to ${list}?`, agents.length > 0);
  return ask;
}

async function askForIdentity(ask: Asker, answers: Answers): Promise<void> {
  const { cwd, home } = ask.context.host;
  // Text from a prompt has not been through a shell, so expand `~` here.
  const expand = (typed: string): string =>
    /^~\//.test(typed) ? join(home, typed.slice(2)) : typed;
  answers.directory ??= expand(
    await ask.text('Where should the project go?', {
      fallback: (answers.name && slug(answers.name)) || DEFAULT_DIRECTORY,
      problem(typed): string | undefined {
        const problem = folderProblem(resolve(cwd, expand(typed)));
        return problem && `That ${problem}. Name a new or empty folder.`;
      },
    }),
  );
  const root = resolve(cwd, answers.directory);
  assertEmptyFolder(root);

  const folder = basename(root);
  if (nameProblem(answers.name ?? folder)) {
    const fallback = slug(answers.name ?? folder) || DEFAULT_DIRECTORY;
    answers.name = await ask.text('What is the server called?', { fallback, problem: nameProblem });
  }
  if (answers.description === undefined || descriptionProblem(answers.description)) {
    const fallback = starterDescription(answers.name ?? folder);
    const question = { fallback, initial: answers.description, problem: descriptionProblem };
    const typed = await ask.text('What is it for? Agents read this.', question);
    answers.description = typed === fallback ? undefined : typed;
  }
}

async function askForAddons(ask: Asker, answers: Answers, template: TemplateId): Promise<void> {
  const fitting = ADDONS.filter((addon) => fits(addon, { template }));
  if (fitting.length > 0) {
    const choices = columns(fitting.map(({ id, summary }) => [id, summary]));
    answers.addons ??= await ask.several('Any add-ons?', choices);
  }
  answers.addonOptions ??= {};
  for (const addon of addonsFor({ template }, answers.addons ?? [])) {
    await ask.forAddon(addon, answers.addonOptions);
  }
}
