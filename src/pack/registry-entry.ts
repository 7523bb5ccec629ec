import type { JsonObject } from '../config/types.ts';
import { usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { hasFeature, type Project } from '../core/project.ts';
import { secretsOf } from '../secrets/detect.ts';
import { localSettings, publicVariables } from './variables.ts';

const LONGEST_DESCRIPTION = 100;

/** Whole sentences where one fits, else whole words. */
export function fitDescription(description: string): string {
  const characters = [...description.replace(/\s+/g, ' ')];
  if (characters.length <= LONGEST_DESCRIPTION) return characters.join('');
  const upTo = (length: number): string => characters.slice(0, length).join('');
  const sentences = /^.{20,}(?:[.!?](?= )|。(?=.))/u.exec(upTo(LONGEST_DESCRIPTION + 1))?.[0];
  const words = /^.{20,}[^\s,;:](?=[,;:]? )/u.exec(upTo(LONGEST_DESCRIPTION))?.[0];
  return sentences ?? `${words ?? upTo(LONGEST_DESCRIPTION - 1)}…`;
}

export function packageEntry(project: Project, identifier: string): JsonObject {
  const environmentVariables = publicVariables(project).map(([name, variable]) => ({
    name,
    ...(variable.description && { description: variable.description }),
    isRequired: Boolean(variable.required),
    isSecret: Boolean(variable.secret),
    ...(variable.default !== undefined && { default: variable.default }),
  }));
  return {
    registryType: hasFeature(project, 'python') ? 'pypi' : 'npm',
    identifier,
    version: project.version,
    transport: { type: 'stdio' },
    environmentVariables,
  };
}

/** With the oauth add-on, a server still keeps to its key until it has an issuer. */
export function signsIn(project: Project, { env }: Host): boolean {
  const name = 'MCP_OAUTH_ISSUER';
  const issuer = (env[name] ?? localSettings(project)[name]) || project.variables[name]?.default;
  return project.addons.includes('oauth') && Boolean(issuer?.toString().trim());
}

export function remoteEntry(url: string, withOAuth: boolean): JsonObject {
  if (!/^https:\/\/\S+$/.test(url) || !URL.canParse(url)) {
    throw usageError(
      'usage',
      'The registry lists only https addresses.',
      'Give one such as --url https://example.com/mcp.',
    );
  }
  if (secretsOf({ transport: 'http', url, headers: {} }).length > 0) {
    throw usageError(
      'secret-in-package',
      'That address holds a credential, and the entry is public.',
      'Give --url without it: clients send the key in a header.',
    );
  }
  const key = { description: 'The API key of this server', isRequired: true, isSecret: true };
  const bearer = {
    name: 'Authorization',
    value: 'Bearer {api_key}',
    isRequired: true,
    isSecret: true,
    variables: { api_key: key },
  };
  // With OAuth the client signs in by itself.
  return {
    type: 'streamable-http',
    url,
    headers: withOAuth ? [] : [bearer],
  };
}
