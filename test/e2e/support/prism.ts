import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { node24, npmTool } from './tools.ts';

/** Prism refuses any request that breaks the description. Ours have no remote reference to fetch. */
export async function startPrism(sandbox: Sandbox, description: string) {
  const node = await node24();
  // Its only install script reports usage.
  const folder = await npmTool(['@stoplight/prism-cli@5.16.0', '--ignore-scripts'], [node]);
  const args = [
    join(folder, 'node_modules/.bin/prism'),
    'mock',
    description,
    '-h',
    '127.0.0.1',
    '-p',
    '0',
  ];
  const prism = spawn(join(node, 'node'), [...args, '--multiprocess=false'], { env: sandbox.env });
  onTestFinished(() => void prism.kill());
  const lines: string[] = [];
  const url = await new Promise<string>((resolve, reject) => {
    prism.on('exit', () => reject(new Error(lines.join('\n'))));
    createInterface(prism.stdout).on('line', (line) => {
      lines.push(line);
      const listening = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line)?.[1];
      if (listening) resolve(listening);
    });
  });
  return url;
}
