import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { up } from 'empathic/walk';
import type { Host } from '../core/host.ts';
import type { PackageJson } from '../core/package-json.ts';
import { findUpward } from '../core/project.ts';
import type { CommandLine } from './process.ts';

export const PACKAGE_MANAGER_NAMES = ['npm', 'pnpm', 'yarn', 'bun'] as const;
export type PackageManagerName = (typeof PACKAGE_MANAGER_NAMES)[number];

export interface PackageManager {
  name: PackageManagerName;
  lockFiles: readonly string[];
  /** Everything, development tools included, whatever NODE_ENV says. */
  install: CommandLine;
  /** Followed by a script's name. */
  run: CommandLine;
}

export const PACKAGE_MANAGERS: Record<PackageManagerName, PackageManager> = {
  npm: {
    name: 'npm',
    lockFiles: ['package-lock.json', 'npm-shrinkwrap.json'],
    install: ['npm', 'install', '--include=dev', '--no-audit', '--no-fund', '--no-update-notifier'],
    run: ['npm', 'run'],
  },
  pnpm: {
    name: 'pnpm',
    lockFiles: ['pnpm-lock.yaml'],
    install: ['pnpm', 'install', '--prod=false'],
    run: ['pnpm', 'run'],
  },
  yarn: {
    name: 'yarn',
    lockFiles: ['yarn.lock'],
    install: ['yarn', 'install'],
    run: ['yarn', 'run'],
  },
  bun: {
    name: 'bun',
    lockFiles: ['bun.lock', 'bun.lockb'],
    install: ['bun', 'install'],
    run: ['bun', 'run'],
  },
};

/** The package manager that started us, as in `pnpm dlx`. npm when none did. */
export function launchingPackageManager({ env }: Host): PackageManager {
  const name = env.npm_config_user_agent?.split('/')[0];
  return Object.values(PACKAGE_MANAGERS).find((it) => it.name === name) ?? PACKAGE_MANAGERS.npm;
}

/** The one that the `packageManager` field names. */
export function declaredPackageManager({
  packageManager,
}: PackageJson): PackageManager | undefined {
  return Object.values(PACKAGE_MANAGERS).find(({ name }) => packageManager?.startsWith(`${name}@`));
}

/** The package manager whose lock file is nearest, from `folder` up to its repository's root. */
export function lockingPackageManager(folder: string): PackageManager | undefined {
  const managers = Object.values(PACKAGE_MANAGERS);
  return up(folder, { last: findUpward(folder, '.git') })
    .map((at) => managers.find(({ lockFiles }) => lockFiles.some((it) => existsSync(join(at, it)))))
    .find(Boolean);
}
