import { expect, onTestFinished, test } from 'vitest';
import { examplesIn } from '../../contract/fixtures.ts';
import { installerSettings } from '../../support/sandbox.ts';
import { machineWith, modelSees } from './support.ts';

const installing = { env: installerSettings(), reject: true };

// Slow where better-sqlite3 has to be compiled.
test("the manual's notes server keeps its rows from one session to the next", async () => {
  const machine = await machineWith('claude-code');
  onTestFinished(machine.remove);
  const inNotes = (file: string, ...args: string[]) =>
    machine.run(file, args, { cwd: machine.at('notes'), ...installing });
  await machine.run('create-mcp-server', ['notes', '--yes', '--no-install'], installing);
  await inNotes('npm', 'install', 'better-sqlite3@12', '@types/better-sqlite3');
  const { 'src/postgres.ts': _, ...files } = examplesIn('services.md');
  const manifest = { ...machine.readJson('notes/mcp-server.json'), assets: ['migrations'] };
  machine.write('notes/mcp-server.json', JSON.stringify(manifest));
  for (const [file, source] of Object.entries(files)) machine.write(`notes/${file}`, source);
  for (const script of ['lint', 'typecheck']) await inNotes('npm', 'run', script);
  await inNotes('mcp-install', 'register', '.', '--dev', '-a', 'claude-code', '--yes');
  expect(machine.exists('notes/.data')).toBe(false);

  await modelSees(machine, 'notes__notes_add', { text: 'Buy milk' });
  const { notes } = JSON.parse(await modelSees(machine, 'notes__notes_list', {}));
  expect(notes).toEqual([{ id: 1, text: 'Buy milk' }]);
});
