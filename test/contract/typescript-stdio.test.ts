import { describe, expect, test } from 'vitest';
import type { Program } from './clients.ts';
import { fixtureFiles } from './fixtures.ts';
import { PATIENTLY } from './shared-cases.ts';
import { stdioCases } from './stdio-cases.ts';
import { useProject } from './targets.ts';
import { meta, modern, openWire } from './wire.ts';

const PAST = 'const now = Date.now; Date.now = () => now() - 601e3';

describe.each(['sdk', 'raw'] as const)('%s on stdio', (template) => {
  const { target, sandbox } = useProject(template, fixtureFiles(template));
  const open = (env = {}) => openWire(target(env) as Program);

  stdioCases(target, () => ({ NODE_OPTIONS: `-r ${sandbox.write('past.cjs', PAST)}` }));

  test.runIf(template === 'sdk')('runs the documented task', async () => {
    const wire = open();
    const _meta = { [meta('clientCapabilities')]: { extensions: { [meta('tasks')]: {} } } };
    const { result } = await wire.ask(modern(0, 'tools/call', { name: 'sales_report', _meta }));
    let id = 0;
    const read = () => wire.ask(modern(++id, 'tasks/get', { taskId: result.taskId, _meta }));
    await expect.poll(read, PATIENTLY).toMatchObject({ result: { status: 'completed' } });
  });

  test('does not start with a setting that only HTTP has', async () => {
    const wire = open({ MCP_API_KEY_SCOPES: 'orders:read' });
    expect([await wire.exited, wire.stderr()]).toEqual([1, expect.stringContaining('has no http')]);
  });
});

describe('a CommonJS module that keeps its own spawnSync', () => {
  const { target, devTarget } = useProject('raw', {
    'src/tools/_print.cjs': `const { spawnSync } = require('child_process');
      exports.print = () => spawnSync(process.execPath, ['-e', 'fs.writeSync(1, "junk")'], { stdio: 'inherit' });`,
    'src/tools/print.ts': `import { print } from './_print.cjs';
      import calculator from './calculator.ts';
      export default { ...calculator, name: 'print', output: undefined, run: () => ({ status: print().status }) };`,
  });

  test.each([
    ['built', target],
    ['under dev', devTarget],
  ])('cannot write into the protocol, %s', async (_, start) => {
    const wire = openWire(start({}) as Program);
    const { result } = await wire.ask(
      modern(1, 'tools/call', {
        name: 'print',
        arguments: { operation: 'add', operand1: 1, operand2: 2 },
      }),
    );
    expect(result.structuredContent).toEqual({ status: 0 });
    await expect.poll(wire.stderr, PATIENTLY).toContain('junk');
  });
});
