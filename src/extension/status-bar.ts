import vscode = require('vscode');

import type { State } from './controller.ts';
import { agentNames } from './health.ts';

const MOST_NAMED = 3;

export function showState(
  item: vscode.StatusBarItem,
  name: string,
  { kind, presence, failure }: State,
): void {
  const agents = agentNames(presence?.on);
  const shown = agents.length > MOST_NAMED ? `${agents.length} agents` : agents.join(', ');
  const [icon, text, action] = {
    starting: ['sync~spin', 'checking', ''],
    active: [
      failure ? 'warning' : 'check',
      shown,
      `Active in ${agents.join(', ')}. Click to disable.`,
    ],
    disabled: ['circle-slash', 'disabled', 'Click to enable.'],
    'needs-setup': ['warning', 'set-up needed', 'Click to set it up.'],
  }[kind];
  item.text = `$(${icon}) ${name}: ${text}`;
  item.tooltip = failure ? `${failure.message}\n${action}` : action;
  item.command = `${name}.${kind === 'active' ? 'disable' : 'enable'}`;
  item.backgroundColor =
    icon === 'warning' ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  item.show();
}
