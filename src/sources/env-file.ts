import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { soleVariable } from '../agents/syntax.ts';
import { readEnvFile } from '../core/env-file.ts';
import { usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { pathWithin } from '../core/paths.ts';
import { existsAsFile } from '../system/programs.ts';
import { absolute } from './lasting-paths.ts';
import { resolveSource } from './resolve.ts';
import type { Source, SourceRequest } from './types.ts';

const LARGEST_MB = 1;

/** The request's server, which reads a file of variables each time that it starts. */
export async function resolveWithEnvFile(
  path: string,
  request: SourceRequest,
  context: Context,
): Promise<Source> {
  const { host } = context;
  const file = absolute(path, host);
  const fromFile = variablesIn(file).filter((name) => !(name in (request.env ?? {})));
  // As `--env NAME`, each answers the source's question of that name, and reaches into a container.
  const references = Object.fromEntries(fromFile.map((variable) => [variable, [{ variable }]]));
  const env = { ...references, ...request.env };
  const [source, another] = await resolveSource({ ...request, env }, context);
  if (!source || another || source.spec.transport !== 'stdio') {
    const hint = `Choose one with --name. A URL takes a header: -H 'Name: \${secret:KEY}'.`;
    throw usageError('usage', '--env-file is for one server that is a program.', hint);
  }

  // The entry's own variables win, so a reference would hide the file's value.
  const own = Object.entries(source.spec.env).filter(
    ([name, value]) => !(fromFile.includes(name) && soleVariable(value) === name),
  );
  const spec = { ...source.spec, env: Object.fromEntries(own), envFile: file };
  const resolved = { ...source, spec, drops: fromFile.filter((name) => !(name in spec.env)) };
  if (request.scope !== 'project') return resolved;
  const inProject = pathWithin(request.projectRoot ?? host.cwd, file);
  if (!inProject) {
    const note = `${file} will not be at that path in a teammate's clone.`;
    return { ...resolved, notes: [...source.notes, note] };
  }
  const envFile = `\${workspaceFolder}/${inProject}`;
  return { ...resolved, spec: { ...spec, envFile, folderVariables: true } };
}

function variablesIn(file: string): string[] {
  const fault = faultOf(file);
  if (!fault) return Object.keys(readEnvFile(file)).filter((name) => /^[A-Za-z_]\w*$/.test(name));
  const hint = 'Give --env-file a UTF-8 file with a KEY=VALUE on each line.';
  throw usageError('bad-env-file', `${file} ${fault}.`, hint);
}

function faultOf(file: string): string | undefined {
  if (!existsAsFile(file)) return 'is not a file';
  if (statSync(file).size > LARGEST_MB * 1e6) return `is over ${LARGEST_MB} MB`;
  const bytes = readFileSync(file);
  return isUtf8(bytes) && !bytes.includes(0) ? undefined : 'is not UTF-8 text';
}
