import { isAbsolute, relative } from 'node:path';
import type { Host } from '../../core/host.ts';
import { printable } from '../../core/printable.ts';
import type { GeneratedProject } from '../../scaffold/generate.ts';
import { isPythonToolchain, TOOLCHAINS } from '../../scaffold/toolchains.ts';
import { style } from '../style.ts';
import { commandLine, type NextStep, type Section, stepsSection } from './report.ts';

/** The folder as someone in `cwd` would type it. */
function placeOf(root: string, cwd: string): string {
  const path = relative(cwd, root);
  return path.startsWith('..') || isAbsolute(path) ? root : path.replace(/^-/, './-') || '.';
}

export function createdSection(project: GeneratedProject, cwd: string, dryRun?: boolean): Section {
  const { name, root, files, template, addons } = project;
  const kind = [template, ...addons].filter(Boolean).join(' + ');
  const size = style.dim(`(${kind ? `${kind}, ` : ''}${files.length} files)`);
  const place = placeOf(root, cwd);
  const what = `${name}${place === name ? '' : ` in ${printable(place)}`} ${size}`;
  if (dryRun) return { heading: `Would create ${what}`, lines: files.map(printable) };
  return { heading: `Created ${what}`, lines: [] };
}

/** The few files that show how a project works, among the many that it has. */
const OPEN_FIRST: [pattern: RegExp, purpose: string][] = [
  [/^src\/(tools\/calculator\.ts|\w+\/tools\/orders_calc_refund\.py)$/, 'a tool to copy'],
  [/^(test\/tools\/calculator\.test\.ts|tests\/test_orders_calc_refund\.py)$/, 'its test'],
  [/^skill\/SKILL\.md$/, 'what agents are told about this server'],
];

export function openFirstSection({ files }: GeneratedProject): Section[] {
  const steps = OPEN_FIRST.flatMap(([pattern, purpose]) =>
    files.filter((file) => pattern.test(file)).map((file): NextStep => [file, purpose]),
  );
  return steps.length > 0 ? [{ ...stepsSection(steps), heading: 'Open first' }] : [];
}

export function nextSection(
  project: GeneratedProject,
  { cwd, platform }: Host,
  register: NextStep,
): Section[] {
  const { root, template, packageManager, installed } = project;
  const forHost = (line: string): string =>
    platform === 'win32'
      ? line.replace('python3', 'py').replace('.venv/bin/', '.venv\\Scripts\\')
      : line;
  const install = forHost(TOOLCHAINS[packageManager].install);
  const run = forHost(TOOLCHAINS[packageManager].run);
  const python = isPythonToolchain(packageManager);
  const place = placeOf(root, cwd);
  const steps: NextStep[] = [];
  if (place !== '.') steps.push([commandLine(['cd', place])]);
  if (!installed) steps.push([install]);
  if (!template) return steps.length > 0 ? [stepsSection(steps)] : [];

  steps.push([`${run} ${python ? 'pytest' : 'test'}`, 'talk to the server as an agent does']);
  if (template.endsWith('http')) steps.push([`${run} start`, 'serve it, with the key in .env']);
  steps.push(['create-mcp-server add tool', 'write your first tool']);
  steps.push(register);
  return [stepsSection(steps)];
}
