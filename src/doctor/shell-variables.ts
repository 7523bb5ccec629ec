import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { foldersOf } from '../agents/folders.ts';
import type { Agent } from '../agents/types.ts';
import type { Host } from '../core/host.ts';
import { type ServerSpec, valuesIn } from '../core/server.ts';
import { referencesIn } from '../core/values.ts';
import { type Finding, warningFinding } from '../probe/findings.ts';
import { namesIn } from '../system/files.ts';
import { existsAsFile } from '../system/programs.ts';

const IN_EVERY_SESSION = /^(HOME|USER|LOGNAME|PATH|SHELL|LANG|TMPDIR|DISPLAY|XDG_\w+)$/;
/** A desktop session reads some of these, and editors run a login shell to read the rest. */
const LOGIN_FILES = [
  '.profile',
  '.bash_profile',
  '.bashrc',
  '.zshenv',
  '.zprofile',
  '.zshrc',
  '.config/fish/config.fish',
];

/** References that hold here, but not in an application that was started from its icon. */
export function shellOnlyVariables(agent: Agent, spec: ServerSpec, host: Host): Finding[] {
  // Windows keeps lasting variables in its registry, and a shell's look no different.
  if (!agent.desktop || host.platform === 'win32') return [];
  const referenced = valuesIn(spec)
    .flatMap(referencesIn)
    .filter(({ variable, fallback }) => fallback === undefined && host.env[variable] !== undefined)
    .map(({ variable }) => variable)
    .filter((variable) => !IN_EVERY_SESSION.test(variable));
  if (referenced.length === 0) return [];
  const lasting = setAtLogin(host);
  return [...new Set(referenced)]
    .filter((variable) => !lasting.has(variable))
    .map((variable) =>
      warningFinding(
        'shell-only-variable',
        `${variable} is set in this shell but in no login file, so ${agent.name} lacks it when started from its icon.`,
        `Store it with mcp-install secret set ${variable} and register with \${secret:${variable}}, or export it in ~/.profile (~/.zprofile for zsh) and log in again.`,
      ),
    );
}

function setAtLogin(host: Host): Set<string | undefined> {
  const systemd = join(foldersOf(host).xdg, 'environment.d');
  const files = [
    ...LOGIN_FILES.map((file) => join(host.home, file)),
    ...namesIn(systemd).map((file) => join(systemd, file)),
    '/etc/environment',
  ];
  const assignment = /^[ \t]*(?:export[ \t]+|set -\w*x\w* )?([A-Za-z_]\w*)[= ]/gm;
  const texts = files.filter(existsAsFile).map((file) => readFileSync(file, 'utf8'));
  return new Set(texts.flatMap((text) => [...text.matchAll(assignment)].map(([, name]) => name)));
}
