import { expect } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';

/** Generates, registers and calls a server, with both commands started through `launcher`. */
export async function doesTheMainJob(sandbox: Sandbox, launcher: string[]) {
  const run = (...words: string[]) => {
    const [file, ...args] = [...launcher, ...words];
    return sandbox.run(file!, args, { reject: true });
  };
  await run('create-mcp-server', 'shop', '-t', 'raw', '--register', '-a', 'cursor', '--yes');
  const { stdout } = await run(
    'mcp-install',
    'call',
    'shop',
    'calculator',
    'operation=multiply',
    'operand1=7',
    'operand2=8',
  );
  expect(stdout).toContain('56');
}
