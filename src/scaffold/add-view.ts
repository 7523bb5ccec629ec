import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CodedError, usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { hasFeature, type Project } from '../core/project.ts';
import { suggest } from '../core/suggest.ts';
import { listFiles } from '../releases/list-files.ts';
import { refuseTaken } from './components/plan.ts';
import { type ToolSource, viewFiles } from './components/view.ts';
import { type Extension, extend } from './extend.ts';
import { choicesOf, readerOf } from './project-choices.ts';
import { layerPieces, manifestPiece } from './template-parts.ts';
import { recordAfter } from './upgrade/status.ts';

/** The layer that builds and serves views. The manifest lists it with the add-ons. */
const LAYER = 'ui';
/** As in a project's build: helpers, hidden files, tests and type declarations. */
const NOT_SERVED = /\/[_.]|\.(test|spec|d)\.ts$/;
const DEFAULT_EXPORT = /^export (default\b|\{[^}]*\bdefault\b)/m;
const COMMENT = /^\s*(\/\/.*|\/\*[\s\S]*?\*\/)/gm;
const NAME = /\bname["']?:\s*(["'`])([\w.-]{1,128})\1/;
const TITLE = /\btitle: (["'])([^"'\\\n]{1,60})\1,/;
const READ_ONLY = /\breadOnlyHint:\s*([^\s,}]+)\s*[,}]/;

/** Throws if no tool of the project can have a view. */
export function toolsForViews(project: Project): ToolSource[] {
  if (!hasFeature(project, 'sdk')) {
    const message = `The ${project.template} template cannot serve a view.`;
    throw new CodedError('wrong-template', message, {
      hint: 'Views fit the sdk and http templates.',
    });
  }
  const tools = readTools(project);
  if (tools.length > 0) return tools;
  throw usageError(
    'unknown-tool',
    'A view shows a tool, and src/tools has none.',
    'Run create-mcp-server add tool.',
  );
}

/** Read from the source, so that the project need be neither installed nor working. */
function readTools({ root }: Project): ToolSource[] {
  return [...listFiles(root, ['src/tools']).contents.keys()].flatMap((path) => {
    if (!path.endsWith('.ts') || NOT_SERVED.test(path)) return [];
    const text = new TextDecoder().decode(readFileSync(join(root, path))).replace(COMMENT, '');
    if (!DEFAULT_EXPORT.test(text)) return [];
    const definition = text.slice(Math.max(0, text.search(/\bdefineTool[(<]/)));
    return {
      name: NAME.exec(definition)?.[2] ?? basename(path, '.ts'),
      title: TITLE.exec(definition)?.[2],
      path,
      isReadOnly: READ_ONLY.exec(definition)?.[1] === 'true',
    };
  });
}

/** A view of the tool and, with a project's first, the plumbing for views. */
export async function planView(project: Project, name: string, host: Host): Promise<Extension> {
  const tools = toolsForViews(project);
  const tool = tools.find((it) => it.name === name);
  if (!tool) {
    const hint = suggest(
      name,
      tools.map((it) => it.name),
    );
    throw usageError('unknown-tool', `No file in src/tools defines a tool named "${name}".`, hint);
  }
  if (NOT_SERVED.test(`/${name}.ts`)) {
    const message = `A view is named after its tool, and the build passes over a file named ${name}.ts.`;
    throw usageError(
      'bad-name',
      message,
      'Give the tool a snake_case name that begins with a letter.',
    );
  }
  const own = viewFiles(tool);
  refuseTaken(project, own);

  const earlier = choicesOf(project, host);
  const addons = [...new Set([...earlier.addons, LAYER])];
  const pieces = [
    ...layerPieces({ ...earlier, addons }, earlier),
    manifestPiece({ addons: [LAYER] }),
  ];
  const { files, notes } = await extend(pieces, readerOf(project), layerPieces(earlier));
  return {
    files: [...files, ...own, ...recordAfter(project, host, { addons })],
    notes: [
      `Shape the page in ${own[0]?.path}. Hosts without views still get the tool's text.`,
      ...notes,
    ],
  };
}
