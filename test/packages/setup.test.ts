import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { setUpProject } from '../../src/setup/setup.ts';
import { withRegistry } from './support.ts';

test("a teammate's data follows the version that a pull brings, and overwrites none", async () => {
  const box = await withRegistry();
  const prelude = '#!/usr/bin/env node\n';
  for (const version of ['1.0.0', '2.0.0']) box.publish(version, { prelude });
  async function pull(version: string) {
    box.setServers('.mcp.json', { demo: { command: 'npx', args: ['-y', `demo@${version}`] } });
    const { notes } = await setUpProject({ trust: true, agents: ['claude-code'] }, box.context);
    return notes.join();
  }
  const graphs = () =>
    readdirSync(box.at('~/.npm/_npx')).map((it) => `~/.npm/_npx/${it}/node_modules/demo/graph`);

  await pull('1.0.0');
  const [first] = graphs();
  box.write(first, 'mine');
  await pull('2.0.0');
  const second = graphs().find((it) => it !== first)!;
  expect(box.read(second)).toBe('mine');

  box.write(second, 'newer');
  expect(await pull('1.0.0')).toContain('What demo 2.0.0 saved was not copied');
  expect([box.read(first), box.read(second)]).toEqual(['mine', 'newer']);
});
