import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { vi } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { openBrowser } from './browser.ts';
import type { Loopback } from './loopback.ts';
import { node24, npmTool } from './tools.ts';

/** Free, as the network namespace is ours alone. */
export const INSPECTOR_URL = 'http://127.0.0.1:6274';

/** The official Inspector in Chromium, connected to the server that `args` describe. */
export async function openInspector(sandbox: Sandbox, network: Loopback, args: string[]) {
  const node = await node24();
  const folder = await npmTool(['@modelcontextprotocol/inspector@2.19.0'], [node]);
  await network.start(join(folder, 'node_modules/.bin/mcp-inspector'), ['--web', ...args], {
    env: {
      PATH: `${node}${delimiter}${sandbox.env.PATH}`,
      HOST: '127.0.0.1',
      MCP_AUTO_OPEN_ENABLED: 'false',
      MCP_INSPECTOR_SECRET_STORE: 'memory',
    },
  });
  const browser = await openBrowser(sandbox, network);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(60_000);
  await vi.waitFor(() => page.goto(INSPECTOR_URL), { timeout: 60_000, interval: 500 });
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  await page.getByRole('switch').click({ force: true });
  await page.getByText('Apps', { exact: true }).click();
  await button('Close monitoring sidebar').click();

  return {
    page,
    button,
    /** The view, inside the Inspector's sandbox. */
    view: page.frameLocator('iframe').frameLocator('iframe'),
    /** Calls a tool that has a view, by its title. */
    async openView(title: string, fields: Record<string, string>) {
      await page.getByText(title, { exact: true }).first().click();
      for (const [name, value] of Object.entries(fields)) {
        await page.getByRole('textbox', { name }).fill(value);
      }
      await button('Open App').click();
    },
    screenshot: (name: string) =>
      page.screenshot({ path: join(tmpdir(), 'mcp-view-screenshots', `${name}.png`) }),
    close: () => browser.close(),
  };
}
