import type { Plugin } from './plugin-manifests.ts';

/** Each agent's commands, for a plugin at `source`: a folder or the URL of a git repository. */
export function installCommands(name: string, source: string): [agent: string, ...string[]][] {
  const id = `${name}@${name}`;
  return [
    ['Claude Code', `claude plugin marketplace add ${source}`, `claude plugin install ${id}`],
    ['Codex', `codex plugin marketplace add ${source}`, `codex plugin add ${id}`],
    ['Gemini CLI', `gemini extensions install ${source}`],
    ['Qwen Code', `qwen extensions install ${source}`],
  ];
}

/** For the people who install it. `needs` is what their machines must have. */
export function pluginReadme({ name, description, variables }: Plugin, needs: string): string {
  const install = installCommands(name, 'URL').map(([agent, ...lines]) => [
    agent,
    lines.map((line) => `\`${line}\``).join(', then '),
  ]);
  const settings = variables.map(([key, variable]) => [
    `\`${key}\``,
    variable.required ? 'Yes' : 'No',
    asText(variable.default ?? ''),
    asText(variable.description ?? ''),
  ]);
  const paragraphs = [
    `# ${name}`,
    asText(description),
    '## Install',
    `It needs ${needs}. \`URL\` is the address of this repository, or the path of a copy.`,
    table(['Agent', 'Run'], install),
    ...(settings.length > 0
      ? [
          '## Settings',
          'Set these in the environment where your agent starts.',
          table(['Variable', 'Required', 'Default', 'Is'], settings),
        ]
      : []),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

function asText(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|&~#]/g, '\\$&');
}
