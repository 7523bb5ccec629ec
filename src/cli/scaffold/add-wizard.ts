import { messageOf } from '../../core/errors.ts';
import { hasFeature, type Project, TRANSPORTS } from '../../core/project.ts';
import type { Choice } from '../../scaffold/addon.ts';
import { ADDONS, fits } from '../../scaffold/catalog.ts';
import {
  type ComponentOptions,
  componentNameProblem,
  type Effect,
  parameterNameProblem,
  SCALAR_TYPES,
  starterText,
  textProblem,
} from '../../scaffold/components/component.ts';
import { kindFits, planComponent } from '../../scaffold/components/plan.ts';
import { type Asker, columns, type TextQuestion } from './ask.ts';

const KINDS = [
  ['tool', 'Something that the model can call'],
  ['resource', 'A document that the client can read'],
  ['prompt', 'A message that the user can pick'],
] as const;

const EFFECTS: (Choice & { value: Effect })[] = [
  { value: 'destructive', label: 'Yes, and it may overwrite or delete' },
  { value: 'additive', label: 'Yes, but it only adds' },
  { value: 'read-only', label: 'No, it only reads', hint: 'agents may call it without asking' },
];

const TYPES: Choice[] = [
  ...SCALAR_TYPES.map((value) => ({ value })),
  { value: 'string[]', label: 'list of strings' },
  { value: 'choice', label: 'one of a few words' },
];

export function askWhat(ask: Asker, project: Project): Promise<string> {
  const addons = ADDONS.filter(
    (addon) => fits(addon, project) && (addon.repeatable || !project.addons.includes(addon.id)),
  );
  const transports = TRANSPORTS.filter(
    (id) => hasFeature(project, 'typescript') && !hasFeature(project, id),
  );
  const rows = [
    ...KINDS.filter(([kind]) => kindFits(project, kind)),
    ...(hasFeature(project, 'sdk') ? [['ui', "A page that shows a tool's result"] as const] : []),
    ...addons.map(({ id, summary }) => [id, summary] as const),
    ...transports.map((id) => [id, `Serve over ${id} too`] as const),
    ['ci', 'A GitHub or GitLab pipeline'] as const,
  ];
  return ask.select('What would you like to add?', columns(rows));
}

function problemWith(project: Project, component: ComponentOptions): string | undefined {
  try {
    planComponent(project, component);
  } catch (error) {
    return messageOf(error);
  }
}

/** Asks for whatever the flags did not give. */
export async function askForComponent(
  ask: Asker,
  project: Project,
  given: Omit<ComponentOptions, 'name'> & { name?: string },
): Promise<ComponentOptions> {
  const { kind } = given;
  const naming: TextQuestion = {
    placeholder: 'orders_find',
    problem: (name) => componentNameProblem(name) ?? problemWith(project, { kind, name }),
  };
  const name = given.name ?? (await ask.text(`What is the ${kind} called?`, naming));
  const options = { ...given, name };
  // Wrong flags are refused before anyone answers more questions.
  planComponent(project, options);

  if (options.description === undefined) {
    const fallback = starterText(kind, name);
    const purpose =
      kind === 'tool' ? 'What does it do, and when should it be used?' : 'What is it?';
    const typed = await ask.text(purpose, { fallback, problem: textProblem });
    options.description = typed === fallback ? undefined : typed;
  }
  if (kind !== 'resource') options.parameters ??= await askForParameters(ask, project, options);
  if (kind === 'tool') {
    options.effect ??= (await ask.select('Does it change anything?', EFFECTS)) as Effect;
  }
  return options;
}

async function askForParameters(
  ask: Asker,
  project: Project,
  component: ComponentOptions,
): Promise<string[]> {
  const parameters: string[] = [];
  const problemAdding = (name: string): string | undefined =>
    parameterNameProblem(name) ??
    problemWith(project, { ...component, parameters: [...parameters, name] });
  for (;;) {
    const name = await ask.text(parameters.length > 0 ? 'Another parameter?' : 'A parameter?', {
      placeholder: 'its name, or Enter for none',
      problem: (text) => (text ? problemAdding(text) : undefined),
    });
    if (!name) return parameters;
    let type =
      component.kind === 'tool' ? await ask.select(`The type of ${name}`, TYPES) : 'string';
    if (type === 'choice') {
      const listed = (text: string): string => text.split(/\s*[,|]\s*/).join('|');
      const problem = (text: string): string | undefined =>
        /^[^:]+\|[^:]+$/.test(listed(text)) ? undefined : 'Give two or more, without colons.';
      type = listed(await ask.text('Which words?', { placeholder: 'open, closed', problem }));
    }
    const description = await ask.text(`What is ${name}?`, { problem: textProblem });
    const mark = (await ask.confirm('Is it required?', true)) ? '' : '?';
    parameters.push([name + mark, type, description].filter(Boolean).join(':'));
  }
}
