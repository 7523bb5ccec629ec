import { mkdirSync, symlinkSync } from 'node:fs';
import { openEditor } from '../support/editor.ts';
import { debianTool } from '../support/tools.ts';
import type { Driver } from './drivers.ts';

const SERVER_DATA = '~/.local/share/code-server';
/** The editor finds its servers some time after it activates an extension. */
const START_ALL = `exports.activate = () => {
  const { commands } = require('vscode');
  setInterval(() => commands.executeCommand('workbench.mcp.startServer', '*'), 3000);
};`;

/** VS Code as code-server builds it, with the desktop's folder as its own. */
export const vscode: Driver = {
  prepare({ at, write }) {
    for (const folder of ['~/.config/Code', '~/.local/share']) {
      mkdirSync(at(folder), { recursive: true });
    }
    symlinkSync(at('~/.config/Code'), at(SERVER_DATA));
    const extension = `${SERVER_DATA}/extensions/local.start-1.0.0`;
    const manifest = {
      name: 'start',
      publisher: 'local',
      version: '1.0.0',
      engines: { vscode: '^1.100.0' },
      activationEvents: ['onStartupFinished'],
      main: 'main.js',
    };
    write(`${extension}/package.json`, JSON.stringify(manifest));
    write(`${extension}/main.js`, START_ALL);
  },
  async start(session) {
    Object.assign(session.env, session.variables);
    const editor = await openEditor(session, session.network);
    try {
      await editor.start();
      await editor.openWindow();
      await session.connected();
    } finally {
      await editor.close();
    }
    return { stdout: '', stderr: '' };
  },
};

export const zed: Driver = {
  noReference: ['header'],
  async start({ launch, network, cwd, connected }) {
    await debianTool('mesa-vulkan-drivers', '/usr/share/doc/mesa-vulkan-drivers');
    const xvfb = await debianTool('xvfb', '/usr/bin/Xvfb');
    // Its socket is then an abstract one, which belongs to our network namespace.
    const display = await network.start(xvfb, ['-displayfd', '1', '-nolisten', 'unix']);
    const editor = launch('zed-editor', [cwd], {
      DISPLAY: `:${display}`,
      ZED_ALLOW_ROOT: 'true',
      ZED_ALLOW_EMULATED_GPU: '1',
    });
    await Promise.race([connected(), editor]).finally(() => editor.kill());
    return editor;
  },
};
