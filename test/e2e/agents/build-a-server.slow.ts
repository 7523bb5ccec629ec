// Follows docs/build-a-server.md block by block, with a real Claude Code and a stand-in model.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { examplesIn } from '../../contract/fixtures.ts';
import { installerSettings, ROOT } from '../../support/sandbox.ts';
import { betterSqliteTarball } from '../support/sqlite.ts';
import { claude, type Machine, machineWith, modelSees } from './support.ts';

const GUIDE = readFileSync(join(ROOT, 'docs/build-a-server.md'), 'utf8');
const NOTES = { notes: [{ id: 1, text: 'Buy milk' }] };

/** The stand-in model reads no English, so each prompt's meaning is piped in beside it. */
const MEANINGS: Record<string, string> = {
  'Make a note: Buy milk': 'CALL mcp__notes__notes_add {"text":"Buy milk"}',
  'What is in my notes?': 'CALL mcp__notes__notes_list {}',
};

let machine: Machine;
let cwd = '.';
const answers: unknown[] = [];

async function type(line: string) {
  const words = line.match(/'[^']*'|\S+/g)!.map((word) => word.replaceAll("'", ''));
  const [command, ...args] = words;
  if (command === 'cd') {
    cwd = join(cwd, args[0]!);
  } else if (command === 'claude') {
    const { stdout } = await claude(machine, args, { cwd, input: MEANINGS[args[1]!] });
    answers.push(JSON.parse(stdout));
  } else {
    // The cached build takes the place of the prebuilt download.
    const script = line.replace('better-sqlite3@12', await betterSqliteTarball());
    const options = { cwd: machine.at(cwd), env: installerSettings(), reject: true };
    await machine.run('sh', ['-c', script], options);
  }
}

beforeAll(async () => {
  machine = await machineWith('claude-code');
  // Its first start makes the config by which it is detected.
  await claude(machine, ['mcp', 'list']);
});
afterAll(() => machine.remove());

test('the guide leads from nothing to an agent that keeps notes between sessions', async () => {
  for (const [, language, text] of GUIDE.matchAll(/^```(\w+)\n(.*?)\n```/gms)) {
    if (language === 'sh') {
      for (const line of text!.split('\n')) await type(line);
    } else if (language === 'json') {
      const file = join(cwd, 'mcp-server.json');
      machine.write(file, JSON.stringify({ ...machine.readJson(file), ...JSON.parse(text!) }));
    } else {
      const [, file, source] = /^(?:\/\/|--) (\S+)\n(.*)/s.exec(text!)!;
      machine.write(join(cwd, file!), `${source}\n`);
    }
  }
  expect(answers).toEqual([{ id: 1 }, NOTES]);
});

test("registering a change keeps the notes, and the manual's middleware guards them", async () => {
  machine.write('notes/src/middleware.ts', examplesIn('services.md')['src/middleware.ts']!);
  await type('npm run typecheck');
  await type('mcp-install register . --yes -e READ_ONLY=true');
  expect(await modelSees(machine, 'notes__notes_add', { text: 'No' })).toContain('READ_ONLY');
  expect(JSON.parse(await modelSees(machine, 'notes__notes_list', {}))).toEqual(NOTES);
});

test('under --dev it has notes of its own, which verification does not create', async () => {
  await type('mcp-install register . --yes --dev -e READ_ONLY=false');
  expect(machine.exists('notes/.data')).toBe(false);
  await modelSees(machine, 'notes__notes_add', { text: 'Local' });
  const { notes } = JSON.parse(await modelSees(machine, 'notes__notes_list', {}));
  expect(notes).toEqual([{ id: 1, text: 'Local' }]);
});
