import type { Package } from '../types.ts';

const EXACT = {
  npm: /^\d+\.\d+\.\d+([-+][\w.+-]+)?$/,
  pypi: /^\d[\w.!+-]*$/,
};

/** A Python project's name as its index knows it, without extras. */
export function projectName(name: string): string {
  return name
    .replace(/\[.*/, '')
    .replace(/[-_.]+/g, '-')
    .toLowerCase();
}

/** `npm:NAME` or `pypi:NAME`, the same for every version and spelling. */
export function packageId({ registry, name }: Package): string {
  return `${registry}:${registry === 'pypi' ? projectName(name) : name}`;
}

/** Whether it names one version, and not a tag or a range. */
export function isExact({ registry, version = '' }: Package): boolean {
  return EXACT[registry].test(version);
}

export function npmSpec({ name, version }: Package): string {
  return version ? `${name}@${version}` : name;
}

/** As pip and uv take it. */
export function requirementOf({ name, version = 'latest' }: Package): string {
  if (version === 'latest') return name;
  return /^\d/.test(version) ? `${name}==${version}` : name + version;
}

/** Sends a package manager to the package's own registry: in any other, the name may be a stranger's. */
export function indexFlags({ name, index }: Package, tool: 'npm' | 'uv' | 'pip'): string[] {
  if (!index) return [];
  if (tool !== 'npm') return [`${tool === 'uv' ? '--default-index' : '--index-url'}=${index}`];
  // A scope's own registry, in the user's settings, would win over the general one.
  const [scope] = /^@[^/]+/.exec(name) ?? [];
  return [`--registry=${index}`, ...(scope ? [`--${scope}:registry=${index}`] : [])];
}
