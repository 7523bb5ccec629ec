import { usageError } from '../core/errors.ts';
import { type Base, hasFeature, TEMPLATES, type TemplateId } from '../core/project.ts';
import { suggest } from '../core/suggest.ts';
import type { Addon } from './addon.ts';
import { cliAddon } from './addons/cli.ts';
import { fetchAddon } from './addons/fetch.ts';
import { oauthAddon } from './addons/oauth.ts';
import { openapiAddon } from './addons/openapi.ts';

export const TEMPLATE_IDS = Object.keys(TEMPLATES) as TemplateId[];
export const DEFAULT_TEMPLATE: TemplateId = 'sdk';

export const PIPELINE_IDS = ['github', 'gitlab'] as const;
export const CI_IDS = [...PIPELINE_IDS, 'none'] as const;
export type CiId = (typeof CI_IDS)[number];
export const DEFAULT_CI: CiId = 'github';

export const ADDONS = [cliAddon, fetchAddon, openapiAddon, oauthAddon] as Addon[];

/** Returns `typed` if it is one of the choices, and otherwise suggests the one that was meant. */
export function choose<T extends string>(what: string, typed: string, choices: readonly T[]): T {
  if (choices.includes(typed as T)) return typed as T;
  const code = `unknown-${what.replaceAll(' ', '-')}`;
  throw usageError(code, `There is no ${what} "${typed}".`, suggest(typed, choices));
}

export function fits(addon: Addon, base: Base): boolean {
  return addon.needs.every((feature) => hasFeature(base, feature));
}

/** The named add-ons, in one fixed order, once each is known to fit the template. */
export function addonsFor(base: Base, ids: readonly string[]): Addon[] {
  const known = ADDONS.map(({ id }) => id);
  for (const id of ids) choose('add-on', id, known);
  const addons = ADDONS.filter(({ id }) => ids.includes(id));
  const misfit = addons.find((addon) => !fits(addon, base));
  if (!misfit) return addons;
  const templates = TEMPLATE_IDS.filter((template) => fits(misfit, { template }));
  const needsHttp = fits(misfit, { ...base, transports: ['http'] });
  throw usageError(
    'addon-does-not-fit',
    `The ${misfit.id} add-on does not fit the ${base.template} template.`,
    `It fits these templates: ${templates.join(', ')}${needsHttp ? '; or this one after create-mcp-server add http' : ''}.`,
  );
}
