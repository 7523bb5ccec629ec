import { hasFeature, type Project } from '../core/project.ts';
import { markdown } from '../scaffold/encode.ts';
import { publicVariables } from './variables.ts';

/** The first editor with the MCP server definition provider API. */
export const ENGINE = '^1.101.0';

const COMMANDS = { enable: 'Enable', disable: 'Disable', showHealth: 'Show Health' };

/** Ids begin with the extension's name, as the shell expects, so that two servers can coexist. */
export function extensionManifest(project: Project, publisher: string): object {
  const { name, version, description } = project;
  // Neither scope lets a workspace, which could be a stranger's, set them.
  const nodePath = {
    type: 'string',
    default: '',
    scope: 'machine',
    description: 'The Node.js that runs the server. Default: the one on PATH.',
  };
  const usageLogInWorkspace = {
    type: 'boolean',
    default: false,
    scope: 'application',
    description:
      'Log the commands that the server runs to .claude/mcp-usage.jsonl in the open workspace.',
  };
  return {
    name,
    displayName: `${name} MCP server`,
    description,
    version,
    publisher,
    engines: { vscode: ENGINE },
    categories: ['AI'],
    main: './extension.cjs',
    // Where the agents are, which in a remote window is not where the screen is.
    extensionKind: ['workspace'],
    activationEvents: ['onStartupFinished'],
    capabilities: { untrustedWorkspaces: { supported: true } },
    scripts: { 'vscode:uninstall': 'node ./uninstall.cjs' },
    contributes: {
      mcpServerDefinitionProviders: [{ id: `${name}.server`, label: name }],
      commands: Object.entries(COMMANDS).map(([id, title]) => ({
        command: `${name}.${id}`,
        title,
        category: name,
      })),
      configuration: {
        title: name,
        properties: {
          ...(hasFeature(project, 'typescript') && { [`${name}.nodePath`]: nodePath }),
          ...(project.addons.includes('cli') && {
            [`${name}.usageLogInWorkspace`]: usageLogInWorkspace,
          }),
        },
      },
    },
  };
}

export function extensionReadme(project: Project): string {
  const name = markdown(project.name);
  const variables = publicVariables(project).map(
    ([key, { description = '', required }]) =>
      `- \`${key}\`${required ? ' (required)' : ''}: ${markdown(description)}`,
  );
  const paragraphs = [
    `# ${name}`,
    markdown(project.description),
    `This extension installs the MCP server ${name}, offers it to the editor, and registers it with the coding agents that it finds. Uninstalling takes it out of them again.`,
    `The status bar shows the agents that have it; a click switches it off or on. **${name}: Show Health** gives its tools, and the cause of any failure.`,
    ...(variables.length > 0
      ? [
          'The server reads these variables, from where the editor or agent was started:',
          variables.join('\n'),
        ]
      : []),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}
