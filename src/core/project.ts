import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { up } from 'empathic/walk';
import { CodedError, messageOf } from './errors.ts';

/** Marks the root of a generated project, in any language. */
export const MANIFEST_FILE = 'mcp-server.json';
export const SKILL_FILE = 'skill/SKILL.md';
/** What a TypeScript project's build writes. */
export const BUILT_ENTRY = 'dist/index.js';

/** What each template is made of. The features name the folders in `templates/layers`. */
export const TEMPLATES = {
  sdk: ['typescript', 'sdk', 'stdio'],
  raw: ['typescript', 'raw', 'stdio'],
  http: ['typescript', 'sdk', 'http'],
  'raw-http': ['typescript', 'raw', 'http'],
  python: ['python'],
} as const;
export type TemplateId = keyof typeof TEMPLATES;
export type Feature = (typeof TEMPLATES)[TemplateId][number];

export const TRANSPORTS = ['stdio', 'http'] as const;
export type Transport = (typeof TRANSPORTS)[number];

/** An environment variable that the server reads. */
export interface Variable {
  description?: string;
  required?: boolean;
  secret?: boolean;
  default?: string;
}

export function declaredSecrets(variables: Record<string, Variable> = {}): string[] {
  return Object.keys(variables).filter((name) => variables[name]?.secret);
}

export interface Project {
  root: string;
  template: TemplateId;
  /** Listed once the project has more than its template's own. */
  transports?: Transport[];
  /** The version of create-mcp-server that wrote its plumbing. Absent in the first release. */
  generator?: string;
  addons: string[];
  /** Files and folders that go wherever the server goes, by their paths from the root. */
  assets: string[];
  variables: Record<string, Variable>;
  /** From the front matter of `skill/SKILL.md`. */
  name: string;
  description: string;
  /** From `package.json` or `pyproject.toml`. */
  version: string;
}

/** All that decides a project's features. */
export type Base = Pick<Project, 'template' | 'transports'>;

export function baseFeatures({ template, transports = [] }: Base): Feature[] {
  return [...new Set([...TEMPLATES[template], ...transports])];
}

export function hasFeature(project: Base, feature: Feature): boolean {
  return baseFeatures(project).includes(feature);
}

/** Such a project is reached by URL. Any other is registered and packed as a stdio server. */
export function isHttpOnly(project: Base): boolean {
  return hasFeature(project, 'http') && !hasFeature(project, 'stdio');
}

/** The nearest folder, from `start` upward, that holds `name`. */
export function findUpward(start: string, name: string): string | undefined {
  return up(start).find((folder) => existsSync(join(folder, name)));
}

/** The generated project around `folder`. */
export async function requireProject(folder: string): Promise<Project> {
  const root = findUpward(folder, MANIFEST_FILE);
  if (root) return readProject(root);
  throw new CodedError('no-project', `${folder} is not inside a generated project.`, {
    hint: `Run this in a folder that has ${MANIFEST_FILE}, or below one.`,
  });
}

export async function readProject(root: string): Promise<Project> {
  const manifest = await readPart(root, MANIFEST_FILE, parseManifest);
  const identity = await readPart(root, SKILL_FILE, parseIdentity);
  const version = hasFeature(manifest, 'python')
    ? await readPart(root, 'pyproject.toml', parsePythonVersion)
    : await readPart(root, 'package.json', (text) => JSON.parse(text).version);
  return { root, ...manifest, ...identity, version: String(version ?? '0.0.0') };
}

async function readPart<T>(root: string, name: string, parse: (text: string) => T): Promise<T> {
  const file = join(root, name);
  try {
    return await parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
  } catch (cause) {
    throw new CodedError('bad-project', `Cannot read ${file}: ${messageOf(cause)}`, {
      hint: 'Correct that file and save it as UTF-8, or restore it from version control.',
      cause,
    });
  }
}

/** Those of any folder, which has none unless it holds a generated server. */
export async function readAssets(root: string): Promise<string[]> {
  if (!existsSync(join(root, MANIFEST_FILE))) return [];
  return readPart(root, MANIFEST_FILE, (text) => parseAssets(JSON.parse(text)?.assets));
}

function parseAssets(assets: unknown = []): string[] {
  if (!Array.isArray(assets) || assets.some((asset) => typeof asset !== 'string')) {
    throw new Error('"assets" must be a list of paths, such as ["migrations"].');
  }
  return assets.map((asset: string) => {
    const path = posix.join(asset.replaceAll('\\', '/'), '.').replace(/(?<=.)\/$/, '');
    if (!/^(\.\.?(\/|$)|\/|\w:)/.test(path)) return path;
    throw new Error(`the asset "${asset}" must be a file or folder inside the project.`);
  });
}

function parseManifest(text: string): Omit<Project, 'root' | 'name' | 'description' | 'version'> {
  const { template, transports, generator, assets, addons = [], variables = {} } = JSON.parse(text);
  if (!Object.hasOwn(TEMPLATES, template)) {
    throw new Error(`"template" must be one of ${Object.keys(TEMPLATES).join(', ')}.`);
  }
  const isTransport = (name: Transport): boolean => TRANSPORTS.includes(name);
  if (transports !== undefined && !(Array.isArray(transports) && transports.every(isTransport))) {
    throw new Error('"transports" must be ["stdio", "http"], or be left out.');
  }
  if (!Array.isArray(addons)) throw new Error('"addons" must be a list of names.');
  for (const [name, variable] of Object.entries(variables)) {
    if (!/^[A-Za-z_]\w*$/.test(name) || !variable || typeof variable !== 'object') {
      throw new Error('"variables" must map names, such as API_TOKEN, to objects.');
    }
  }
  return { template, transports, generator, addons, assets: parseAssets(assets), variables };
}

async function parseIdentity(text: string): Promise<Pick<Project, 'name' | 'description'>> {
  const { parse } = await import('yaml');
  const frontMatter = /^\s*---[ \t]*\r?\n(.*?)^---/ms.exec(text)?.[1] ?? '';
  const { name, description } = parse(frontMatter, { schema: 'failsafe' }) ?? {};
  if (typeof name !== 'string' || typeof description !== 'string') {
    throw new Error('it must begin with front matter that has a name and a description.');
  }
  return { name, description: description.trim() };
}

async function parsePythonVersion(text: string): Promise<unknown> {
  const { parse } = await import('smol-toml');
  return (parse(text).project as { version?: unknown } | undefined)?.version;
}
