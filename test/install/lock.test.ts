import { expect, it, vi } from 'vitest';
import { CLAUDE, machine, serverSource } from './support.ts';

/** A `register` that holds the lock until the file `go` appears. */
async function busy() {
  const box = machine();
  const wait =
    "const fs = require('fs'); fs.writeFileSync('started', ''); const end = Date.now() + 25000; while (!fs.existsSync('go') && Date.now() < end) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);";
  const server = box.write('slow.cjs', serverSource(wait));
  const first = box.mcpInstall(['register', '--name', 'slow', '--', process.execPath, server]);
  await vi.waitUntil(() => box.exists('started'), { timeout: 60_000 });
  return { box, first };
}

it('a second command waits, says for what, and then sees what the first did', async () => {
  const { box, first } = await busy();
  const onProgress = vi.fn(() => box.write('go', ''));
  await box.unregister({ name: 'slow', onProgress });
  expect(onProgress).toHaveBeenCalledWith(
    `Waiting for mcp-install register slow (process ${first.pid})`,
  );
  expect([(await first).exitCode, box.readJson(CLAUDE)]).toEqual([0, {}]);
});

it('a wait can be cancelled, a dry run does not wait, and a killed command holds nothing up', async () => {
  const { box, first } = await busy();
  const stop = new AbortController();
  await expect(
    box.register({ signal: stop.signal, onProgress: () => stop.abort() }),
  ).rejects.toMatchObject({ code: 'cancelled' });
  await box.register({ dryRun: true });
  first.kill('SIGKILL');
  await first;
  box.write('go', '');
  const onProgress = vi.fn();
  await box.register({ onProgress });
  expect(onProgress).not.toHaveBeenCalled();
});

it('enable beside disable never loses the entry', async () => {
  const box = machine();
  await box.register({ env: { KEY: 'hunter2' } });
  await Promise.all(
    Array.from({ length: 20 }, (_, index) => (index % 2 ? box.enable() : box.disable())),
  );
  await box.enable();
  expect((await box.list()).servers).toMatchObject([{ enabled: true, env: { KEY: '***' } }]);
});
