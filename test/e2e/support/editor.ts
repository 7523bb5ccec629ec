import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { vi } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { openBrowser } from './browser.ts';
import { type Loopback, openLoopback } from './loopback.ts';
import { condaTool } from './tools.ts';

/** Free, as the network namespace is ours alone. */
const ADDRESS = '127.0.0.1:8080';
const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'security.workspace.trust.enabled': false,
};

/** code-server and a browser, in a throwaway home, with loopback as their only network. */
export async function openEditor(sandbox: Sandbox, existing?: Loopback) {
  const bin = await condaTool('code-server=4.114.0');
  const network = existing ?? (await openLoopback(sandbox));
  const browser = await openBrowser(sandbox, network);

  // Its Node is not on PATH, as with any editor that brings its own.
  const program = [join(bin, 'node'), join(bin, '../share/code-server/out/node/entry.js')] as const;
  const codeServer = (args: string[]) =>
    network.run(program[0], [program[1], ...args], { timeout: 0 });
  sandbox.write('~/.local/share/code-server/User/settings.json', JSON.stringify(SETTINGS));
  let server: ReturnType<typeof codeServer> | undefined;

  async function stop() {
    for (const context of browser.contexts()) await context.close();
    server?.kill();
    await server;
  }

  return {
    codeServer,
    stop,
    async start() {
      server = codeServer([
        '--auth',
        'none',
        '--bind-addr',
        ADDRESS,
        '--disable-telemetry',
        '--disable-update-check',
      ]);
      await new Promise<void>((listening, fail) => {
        server!.stdout.on('data', (chunk) => `${chunk}`.includes('listening on') && listening());
        server!.then(({ stderr }) => fail(new Error(stderr)));
      });
    },
    async openWindow() {
      const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
      page.setDefaultTimeout(90_000);
      await page.goto(`http://${ADDRESS}/?folder=${sandbox.cwd}`);
      return page;
    },
    async close() {
      await stop();
      await browser.close();
      await network.close();
    },
  };
}

/** Tried again when a view that is still opening takes the focus, which closes the palette. */
export async function runCommand(page: Page, title: string) {
  const briefly = { timeout: 5000 };
  await vi.waitFor(
    async () => {
      await page.keyboard.press('F1');
      await page.locator('.quick-input-box input').fill(`>${title}`, briefly);
      await page
        .locator('.quick-input-list')
        .getByText(title, { exact: true })
        .first()
        .click(briefly);
    },
    { timeout: 60_000 },
  );
}
