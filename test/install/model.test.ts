import * as fs from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { filesIn, LIVE, writeProject } from '../releases/support.ts';
import { dieAt } from '../support/die-at.ts';
import { CLAUDE, CURSOR, KIRO, machine } from './support.ts';

// Random commands, with hand edits, a running writer, kills and pairs at once. MODEL_SEEDS runs more.

const DEMO = `${LIVE}/demo`;
const AGENTS = { 'claude-code': CLAUDE, cursor: CURSOR, kiro: KIRO };
const STEPS = 22;
const SEEDS = Array.from({ length: Number(process.env.MODEL_SEEDS ?? 6) }, (_, index) => index + 1);
/** The ways in which a command may rightly refuse. */
const REFUSALS = ['name-taken', 'not-registered', 'nothing-to-undo'];

const agents = fc.subarray(Object.keys(AGENTS), { minLength: 1 });
const command = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      verb: fc.constant('register'),
      agents,
      isOther: fc.nat(4).map((it) => it === 0),
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({ verb: fc.constantFrom('remove', 'disable', 'enable'), agents }),
  },
  { weight: 2, arbitrary: fc.record({ verb: fc.constant('undo') }) },
);
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ commands: fc.array(command, { minLength: 1, maxLength: 2 }) }),
  },
  { weight: 3, arbitrary: fc.record({ killed: command, at: fc.integer({ min: 1, max: 16 }) }) },
  {
    weight: 2,
    arbitrary: fc.record({
      edit: fc.constantFrom('config.json', 'data/mine.json', 'lib/settings.js', '.env'),
    }),
  },
  { weight: 1, arbitrary: fc.record({ setting: fc.constantFrom(...Object.values(AGENTS)) }) },
);

test.each(SEEDS)(
  'sequence %i loses nothing, and undoing it all restores the start',
  async (seed) => {
    const box = machine();
    box.env.PATH = '/nowhere';
    const configs = Object.values(AGENTS);
    for (const file of configs)
      box.write(file, '{\n  "starts": 0,\n  "mcpServers": { "theirs": { "command": "x" } }\n}\n');
    const start = new Map(configs.map((file) => [file, box.read(file)]));
    /** The user's files by inode, with where they belong. */
    const mine = new Map<number, { path: string; bytes: string }>();
    let [version, log, wasTakenOver] = [0, undefined as number | undefined, false];

    const history: string[] = [];

    function wordsOf({ verb, agents, isOther }: any): string[] {
      if (verb === 'undo') return [verb];
      if (verb !== 'register') return [verb, 'demo', '-a', agents.join()];
      const folder = isOther && seed % 2 === 0 ? 'other' : 'demo';
      wasTakenOver ||= folder === 'other';
      writeProject(box, String(++version), folder);
      box.write(`${folder}/config.json`, `shipped ${version}`);
      box.write(`${folder}/lib/settings.js`, 'shipped');
      box.write(`${folder}/notes.db`, `SQLite format 3\0${version}`);
      return [
        verb,
        folder,
        '-a',
        agents.join(),
        '--no-verify',
        ...(seed % 2 === 0 ? ['--force'] : []),
      ];
    }

    async function run(words: string[], options = {}) {
      const { stdout, signal } = await box.mcpInstall([...words, '--json'], options);
      const error = signal ? undefined : JSON.parse(stdout).error;
      history.push(
        `${words.join(' ')}: ${signal ?? error?.message ?? stdout.match(/"(command|action)": "[^"]*/g)}`,
      );
      if (error) expect(REFUSALS, history.join('\n')).toContain(error.code);
      return error?.code;
    }

    function note(path: string) {
      mine.set(fs.statSync(box.at(`${DEMO}/${path}`)).ino, {
        path,
        bytes: box.read(`${DEMO}/${path}`),
      });
    }

    /** A server that holds its database's log open, whatever happens to the folder. */
    function write() {
      if (log === undefined && box.exists(`${DEMO}/notes.db`)) {
        log = fs.openSync(box.at(`${DEMO}/notes.db-wal`), 'a');
        onTestFinished(() => fs.closeSync(log!));
        note('notes.db');
        note('notes.db-wal');
      }
      if (log === undefined) return;
      fs.writeSync(log, 'row\n');
      mine.get(fs.fstatSync(log).ino)!.bytes += 'row\n';
    }

    async function check() {
      const { servers } = await box.list();
      for (const line of new Set(
        servers.filter(({ name }) => name === 'demo').map((it: any) => it.args[0]),
      )) {
        const { stdout, stderr } = await box.run(process.execPath, [line]);
        expect(stdout + stderr, history.join('\n')).toMatch(/^(\d+) \1 \1$/);
      }
      const places = wasTakenOver
        ? filesIn(box, LIVE).filter((it) => !it.startsWith('.store'))
        : [];
      for (const [inode, { path, bytes }] of mine) {
        const candidates = [`demo/${path}`, ...places.filter((it) => it.endsWith(`/${path}`))];
        const found = candidates.find(
          (it) => fs.statSync(box.at(`${LIVE}/${it}`), { throwIfNoEntry: false })?.ino === inode,
        );
        expect(found && box.read(`${LIVE}/${found}`), path).toBe(bytes);
      }
    }

    for (const one of fc.sample(step, { seed, numRuns: STEPS }) as any[]) {
      if (one.commands)
        await Promise.all(one.commands.map(wordsOf).map((words: string[]) => run(words)));
      if (one.killed) {
        await run(wordsOf(one.killed), dieAt(one.at));
        // A dead holder's lock on a config file takes ten seconds to go stale.
        for (const file of configs)
          fs.rmSync(box.at(`${file}.lock`), { recursive: true, force: true });
      }
      if (
        one.edit &&
        box.exists(`${DEMO}/main.js`) &&
        !box.exists(`${LIVE}/.store/demo/swap.json`)
      ) {
        box.write(`${DEMO}/${one.edit}`, `mine ${version}`);
        note(one.edit);
      }
      if (one.setting) {
        const counted = (text: string) =>
          text.replace(/"starts": (\d+)/, (_, count) => `"starts": ${Number(count) + 1}`);
        box.write(one.setting, counted(box.read(one.setting)));
        start.set(one.setting, counted(start.get(one.setting)!));
      }
      write();
      await check();
    }

    while ((await run(['undo'])) !== 'nothing-to-undo') await check();
    for (const [file, text] of start) expect(box.read(file)).toBe(text);
    expect((await box.list()).servers.filter(({ name }) => name === 'demo')).toEqual([]);
    const allowed = ['.deployment.json', 'notes.db', ...[...mine.values()].map(({ path }) => path)];
    expect(filesIn(box, DEMO).filter((path) => !allowed.includes(path))).toEqual([]);
  },
);
