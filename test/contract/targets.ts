import { afterAll, beforeAll } from 'vitest';
import { hasFeature, type TemplateId } from '../../src/core/project.ts';
import { startHttpServer } from '../support/http-server.ts';
import { builtProject, type TestProject } from '../support/projects.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';
import type { Target } from './clients.ts';

export const TYPESCRIPT_TEMPLATES = ['sdk', 'raw', 'http', 'raw-http'] as const;

/** One built project for all the tests of the enclosing block. */
export function useProject(template: TemplateId, files: Record<string, string> = {}) {
  const [sandbox, project] = [{} as Sandbox, {} as TestProject];
  beforeAll(async () => {
    Object.assign(sandbox, createSandbox());
    Object.assign(project, await builtProject(sandbox, { template }, files));
  });
  afterAll(() => sandbox.remove());

  const transport: 'http' | 'stdio' = hasFeature({ template }, 'http') ? 'http' : 'stdio';
  /** Runs Node with these arguments, outside the project's folder as an agent would. */
  const targetOf =
    (args: () => string[]): Target =>
    (env) =>
      transport === 'http'
        ? startHttpServer(sandbox, project, env, args())
        : {
            command: process.execPath,
            args: args(),
            env: { ...sandbox.env, ...env },
            cwd: sandbox.home,
          };
  return {
    sandbox,
    project,
    transport,
    target: targetOf(() => [project.entry]),
    devTarget: targetOf(() => [project.at('scripts/run.mjs'), 'dev']),
  };
}
