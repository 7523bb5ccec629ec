import {
  baseFeatures,
  hasFeature,
  TEMPLATES,
  type TemplateId,
  type Transport,
} from '../core/project.ts';
import { ADDONS, CI_IDS } from './catalog.ts';
import { type Connect, connectFor } from './connect.ts';
import type { Identity } from './identity.ts';
import {
  type PipelineStep,
  pipelineFor,
  TOOLCHAINS,
  type Toolchain,
  type ToolchainId,
} from './toolchains.ts';

/** What a `.hbs` file can name, in our layers and in a team's template alike. */
export interface Variables extends Identity {
  /** The name as a Python module. */
  module: string;
  /** The name as the start of an environment variable. */
  envPrefix: string;
  template: string;
  /** The one that the template came with. */
  transport: Transport;
  bothTransports: boolean;
  addons: string[];
  packageManager: Toolchain & { name: ToolchainId };
  pipeline: PipelineStep[];
  connect: Connect;
  /** The way up to the workspace's root, and the project's folder in an image built from there. */
  workspace: { root: string; inImage: string };
  /** Every feature, add-on, CI and package manager, and whether this project has it. */
  has: Record<string, boolean>;
}

export interface Choices extends Identity {
  /** For a team's template, the one of ours that it is built on, if it names one. */
  template?: TemplateId;
  transports?: Transport[];
  addons: string[];
  ci: string;
  packageManager: ToolchainId;
  /** The package of a Python project. Default: made from the name. */
  module?: string;
  /** For a member of a workspace, its path from the workspace's root. */
  member?: string;
}

export function featuresOf(choices: Choices): string[] {
  const { template, transports, addons, ci, packageManager } = choices;
  const own = template ? baseFeatures({ template, transports }) : [];
  const place = choices.member ? 'workspace' : 'standalone';
  return ['base', ...own, packageManager, ...addons, ci, place];
}

export function variablesFor(choices: Choices): Variables {
  const { title, name, description, template, addons, packageManager, member = '' } = choices;
  const features = featuresOf(choices);
  const known = [
    ...Object.values(TEMPLATES).flat(),
    ...Object.keys(TOOLCHAINS),
    ...ADDONS.map(({ id }) => id),
    ...CI_IDS,
    'workspace',
  ];
  const word = name.replaceAll('-', '_').replace(/^\d/, 'mcp_$&');
  // The suffix keeps a server called `json`, `mcp` or `class` clear of Python's own names.
  const module = choices.module ?? (/._mcp$/.test(word) ? word : `${word}_mcp`);
  return {
    title,
    name,
    description,
    module,
    envPrefix: word.toUpperCase(),
    template: template ?? '',
    transport: template && hasFeature({ template }, 'http') ? 'http' : 'stdio',
    bothTransports: features.includes('stdio') && features.includes('http'),
    addons,
    packageManager: { name: packageManager, ...TOOLCHAINS[packageManager] },
    pipeline: pipelineFor(packageManager),
    connect: connectFor(name, module, features),
    workspace: { root: member.replace(/[^/]+/g, '..') || '.', inImage: `/app/${member}` },
    has: Object.fromEntries(known.map((feature) => [feature, features.includes(feature)])),
  };
}
