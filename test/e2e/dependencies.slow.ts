// Packages that break inside a bundle: they read their own files, start workers or load addons.

import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { call } from '../support/http-server.ts';
import { projectAt } from '../support/projects.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { openLoopback } from './support/loopback.ts';
import { packed } from './support/packed.ts';
import { unzipTo } from './support/routes.ts';
import { debianTool } from './support/tools.ts';

const PACKAGES = [
  'playwright-core',
  'pdfkit',
  'sql.js',
  'sharp',
  'tiktoken',
  'pino',
  'pino-pretty',
];

const TOOL = `
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import PDFDocument from 'pdfkit';
import pino from 'pino';
import { chromium } from 'playwright-core';
import initSqlJs from 'sql.js';
import { get_encoding } from 'tiktoken';
import * as z from 'zod';
import { dataPath, defineTool } from '../mcp/index.ts';
import calculator from './calculator.ts';

export default defineTool({
  ...calculator,
  name: 'everything',
  input: z.strictObject({}),
  output: undefined,
  async run() {
    const document = new PDFDocument();
    document.font('Times-Roman').text('Hello').end();
    const { default: sharp } = await import('sharp');
    const image = sharp({ create: { width: 3, height: 2, channels: 3, background: 'red' } });
    const destination = dataPath('log.txt');
    const transport = pino.transport({ target: 'pino-pretty', options: { destination, append: false, sync: true } });
    await once(transport, 'ready');
    pino(transport).info('Logged');
    transport.end();
    await once(transport, 'close');
    const browser = await chromium.launch({ executablePath: process.env.BROWSER });
    const page = await browser.newPage();
    await page.setContent('<h1>Rendered</h1>');
    const heading = await page.locator('h1').innerText();
    await browser.close();
    return {
      heading,
      pdf: (await buffer(document)).toString('latin1', 0, 4),
      sum: new (await initSqlJs()).Database().exec('SELECT 1 + 1')[0].values[0][0],
      width: (await sharp(await image.png().toBuffer()).metadata()).width,
      tokens: get_encoding('gpt2').encode('hello world').length,
      logged: readFileSync(destination, 'utf8').includes('Logged'),
    };
  },
});`;

test('seven common packages work in place, deployed and from each artifact', async () => {
  const sandbox = testSandbox(packed({ installs: true }));
  const BROWSER = await debianTool('chromium', '/usr/bin/chromium');
  await sandbox.createMcpServer(['shop', '--no-install'], { reject: true });
  const project = projectAt(sandbox, 'shop');
  const inProject = { cwd: project.root, reject: true };
  await sandbox.run('npm', ['install', ...PACKAGES], inProject);
  project.write('src/tools/everything.ts', TOOL);
  const network = await openLoopback(sandbox);
  onTestFinished(network.close);

  async function expectWorking(...line: string[]) {
    const input = JSON.stringify(call('everything').body);
    const server = network.run('node', line, { stdin: 'pipe', env: { BROWSER } });
    server.stdin!.write(`${input}\n`);
    const reply = await Promise.race([once(createInterface(server.stdout), 'line'), server]);
    server.stdin!.end();
    const { stderr } = await server;
    expect(Array.isArray(reply) && JSON.parse(reply[0]).result.structuredContent, stderr).toEqual({
      heading: 'Rendered',
      pdf: '%PDF',
      sum: 2,
      width: 3,
      tokens: 2,
      logged: true,
    });
  }

  await project.build();
  await expectWorking(project.entry);
  await expectWorking(project.at('scripts/run.mjs'), 'dev');
  await sandbox.mcpInstall(['register', '.', '-a', 'claude-code'], inProject);
  for (const kind of ['mcpb', 'vsix']) {
    await sandbox.createMcpServer(['pack', kind, '--out', `../shop.${kind}`], inProject);
    unzipTo(sandbox, `shop.${kind}`, kind);
  }
  await sandbox.run('npm', ['pack', '--pack-destination', '..'], inProject);
  rmSync(project.root, { recursive: true });
  await sandbox.run('npm', ['install', '--prefix', 'user', './shop-0.1.0.tgz'], { reject: true });

  for (const root of [
    '~/.claude/mcp-servers/shop',
    'mcpb',
    'vsix/extension/server',
    'user/node_modules/shop',
  ]) {
    await expectWorking(sandbox.at(`${root}/dist/index.js`));
  }
  // sharp uses Node-API, so any Node will do, on this system alone.
  expect(sandbox.readJson('mcpb/manifest.json').compatibility).toEqual({
    platforms: [process.platform],
    runtimes: { node: '>=20.19' },
  });
  expect(sandbox.read('vsix/extension.vsixmanifest')).toContain(
    `TargetPlatform="${process.platform}-${process.arch}"`,
  );
});
