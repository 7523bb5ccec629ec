import { join } from 'node:path';

import vscode = require('vscode');

import { currentHost } from '../core/host.ts';
import { Controller, type Step } from './controller.ts';
import { checkHealth } from './health.ts';
import { healthPage } from './health-page.ts';
import { Installation, type Preferences, USAGE_LOG_VARIABLE } from './installation.ts';
import { findNode } from './node.ts';
import { showState } from './status-bar.ts';

/** Relative, as one entry serves every workspace: the server resolves it where its agent works. */
const WORKSPACE_LOG = '.claude/mcp-usage.jsonl';

export function attachToEditor(context: vscode.ExtensionContext): void {
  const { name, publisher, version } = context.extension.packageJSON;
  const installation = new Installation({
    folder: context.extensionPath,
    publisher,
    name,
    host: currentHost(),
  });
  const { host } = installation;

  function preferences(): Preferences {
    const settings = vscode.workspace.getConfiguration(name);
    const editor = {
      executable: process.execPath,
      root: vscode.env.appRoot,
      isElectron: 'electron' in process.versions,
    };
    const inWorkspace = settings.get<boolean>('usageLogInWorkspace');
    // A server has only the settings that fit it.
    const nodePath = settings.get<string>('nodePath');
    return {
      node: nodePath === undefined ? undefined : (): string => findNode(nodePath, host, editor),
      isNodeChosen: Boolean(nodePath),
      usageLog: inWorkspace === undefined ? undefined : inWorkspace ? WORKSPACE_LOG : '',
    };
  }

  const controller = new Controller(installation, preferences, context.globalStorageUri.fsPath);
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right);
  const changed = new vscode.EventEmitter<void>();
  let panel: vscode.WebviewPanel | undefined;

  async function run(step: Step): Promise<void> {
    const before = controller.state.kind;
    const state = await controller.run(step);
    showState(item, name, state);
    if (step === 'refresh' && state.kind === before) return;
    changed.fire();
    await fillPanel();
    if (step === 'refresh' || !state.failure) return;
    const [cause] = state.failure.message.split('\n');
    // Brackets would become links, which can run commands.
    const message = `${name}: ${cause}`.replaceAll('](', '] (');
    void vscode.window
      .showWarningMessage(message, 'Show Health')
      .then((choice) => choice && showHealth());
  }

  async function fillPanel(): Promise<void> {
    if (!panel) return;
    const page = healthPage(name, await checkHealth(name, controller.state, host));
    if (panel) panel.webview.html = page;
  }

  async function showHealth(): Promise<void> {
    await run('refresh');
    if (!panel) {
      panel = vscode.window.createWebviewPanel(
        `${name}.health`,
        `${name} health`,
        vscode.ViewColumn.Active,
      );
      panel.onDidDispose(() => {
        panel = undefined;
      });
    }
    panel.reveal();
    await fillPanel();
  }

  async function provideMcpServerDefinitions(): Promise<vscode.McpServerDefinition[]> {
    if (controller.state.kind !== 'active') return [];
    const chosen = preferences();
    const launch = await installation.launch(controller.state.presence?.command);
    if (launch?.transport !== 'stdio') return [];
    const workspace = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
    const log = workspace &&
      chosen.usageLog && { [USAGE_LOG_VARIABLE]: join(workspace, chosen.usageLog) };
    return [
      new vscode.McpStdioServerDefinition(
        name,
        launch.command,
        launch.args,
        { ...launch.env, ...log },
        version,
      ),
    ];
  }

  item.name = `${name} MCP server`;
  context.subscriptions.push(
    item,
    changed,
    vscode.commands.registerCommand(`${name}.enable`, () => run('enable')),
    vscode.commands.registerCommand(`${name}.disable`, () => run('disable')),
    vscode.commands.registerCommand(`${name}.showHealth`, showHealth),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && run('refresh')),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration(name) && run('setUp'),
    ),
  );
  // Editors derived from VS Code may lack this API.
  const provider = vscode.lm?.registerMcpServerDefinitionProvider?.(`${name}.server`, {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions,
  });
  if (provider) context.subscriptions.push(provider);
  showState(item, name, controller.state);
  void run('setUp');
}
