import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { TemplateId } from '../core/project.ts';
import { choose, TEMPLATE_IDS } from './catalog.ts';

export type TemplateSource =
  | { kind: 'ours'; id: TemplateId }
  | { kind: 'folder'; path: string }
  | { kind: 'git'; url: string; ref: string };

const GIT_URL =
  /^(?:git\+)?((?:https?|ssh|git|file):\/\/[^#]+|\w[\w.-]*@\w[\w.-]*:[^#]+)(?:#(.+))?$/;

/** What `--template` names. One of our ids wins over a folder of that name: write `./sdk`. */
export function templateSource(template: string, { cwd }: Host): TemplateSource {
  const [, url, ref = 'HEAD'] = GIT_URL.exec(template) ?? [];
  if (url) return { kind: 'git', url, ref };
  const path = resolve(cwd, template);
  const ours = TEMPLATE_IDS.some((id) => id === template);
  if (!ours && template && statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    return { kind: 'folder', path };
  }
  if (!/[\\/]/.test(template))
    return { kind: 'ours', id: choose('template', template, TEMPLATE_IDS) };
  throw usageError(
    'unknown-template',
    `There is no template folder at ${withoutCredentials(template)}.`,
    `Give a folder, a git URL, or one of ${TEMPLATE_IDS.join(', ')}.`,
  );
}

/** A template's address, fit to show. */
export function withoutCredentials(template: string): string {
  return template.replace(/(https?:\/\/)[^/]*@/g, '$1');
}
