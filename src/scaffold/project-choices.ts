import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../core/host.ts';
import { hasFeature, MANIFEST_FILE, type Project } from '../core/project.ts';
import { lockingPackageManager } from '../system/package-manager.ts';
import { type ReadFile, textOf } from './files.ts';
import { slug } from './identity.ts';
import { defaultToolchain, TOOLCHAINS, type ToolchainId, toolchainsFor } from './toolchains.ts';
import { readRecord } from './upgrade/record.ts';
import type { Choices } from './variables.ts';

export function readerOf({ root }: Project): ReadFile {
  return (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path)) : undefined);
}

/** The lock file tells the truth; the manifest covers a project that has not been installed. */
export function toolchainOf(project: Project, host: Host): ToolchainId {
  const { root } = project;
  const python = hasFeature(project, 'python');
  const { packageManager } = JSON.parse(textOf(readFileSync(join(root, MANIFEST_FILE))));
  const locking = python
    ? existsSync(join(root, TOOLCHAINS.uv.lockfile)) && 'uv'
    : lockingPackageManager(root)?.name;
  const known = toolchainsFor(python).find((id) => id === (locking || packageManager));
  return known ?? defaultToolchain(python, host);
}

export function pipelinesOf({ root }: Project): string[] {
  const files = { github: '.github/workflows/ci.yml', gitlab: '.gitlab-ci.yml' };
  return Object.entries(files).flatMap(([id, file]) => (existsSync(join(root, file)) ? id : []));
}

export function choicesOf(project: Project, host: Host): Choices {
  const { name, description, template, transports, addons } = project;
  const [ci = 'none'] = pipelinesOf(project);
  const packageManager = toolchainOf(project, host);
  const identity = { title: name, name: slug(name), description };
  const member = hasFeature(project, 'python')
    ? undefined
    : readRecord(readerOf(project))?.choices.member;
  return {
    ...identity,
    template,
    transports,
    addons,
    ci,
    packageManager,
    ...(member && { member }),
  };
}
