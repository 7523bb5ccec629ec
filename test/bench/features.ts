import { equal, ok } from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createSandbox, ROOT, type Sandbox } from '../support/sandbox.ts';
import { type Installed, median, printTable, ratio } from './measure.ts';
import { CONFIGS } from './workloads/configs.ts';
import { GENERATOR } from './workloads/generator.ts';
import { LAUNCHED } from './workloads/launched.ts';
import { PROBES } from './workloads/probes.ts';
import { SOURCES } from './workloads/sources.ts';
import { builtLibrary, type Trial } from './workloads/trial.ts';

const WORKLOADS = [...SOURCES, ...CONFIGS, ...LAUNCHED, ...PROBES, ...GENERATOR];

/** The first run is not counted: it leaves the compiled code that every later one finds. */
async function timeRuns({ prepare, rounds = 3 }: Trial, run: () => number | Promise<number>) {
  const samples = [];
  for (let round = 0; round <= rounds; round++) {
    await prepare?.();
    samples.push(await run());
  }
  return median(samples.slice(1));
}

function throughCommand(sandbox: Sandbox, trial: Trial) {
  const [program, first, ...rest] = trial.command!;
  const args = [join(ROOT, `dist/${program}.cjs`), first!, '--json', ...rest];
  const options = { cwd: trial.cwd ?? sandbox.cwd, env: sandbox.env, maxBuffer: 2 ** 28 };
  return timeRuns(trial, async () => {
    const start = performance.now();
    // The registries that a command asks run in this process, so it must not block.
    const { stdout } = await promisify(execFile)(process.execPath, args, options);
    const ms = performance.now() - start;
    ok(trial.isRight(JSON.parse(stdout)), stdout.slice(0, 2000));
    return ms;
  });
}

function inProcess(trial: Trial, work: () => Promise<unknown>) {
  return timeRuns(trial, async () => {
    const start = performance.now();
    const result = await work();
    const ms = performance.now() - start;
    equal(trial.isRight(result), true);
    return ms;
  });
}

export async function benchFeatures(installed: Installed, only = '') {
  const library = await builtLibrary();
  const rows = [];
  for (const { title, sizes, setUp } of WORKLOADS) {
    if (!title.includes(only)) continue;
    const [direct, called] = [[] as number[], [] as number[]];
    for (const size of sizes) {
      const sandbox = createSandbox();
      const trial = await setUp(sandbox, size, installed);
      direct.push(
        await (trial.served ? inProcess(trial, trial.served) : throughCommand(sandbox, trial)),
      );
      if (trial.library)
        called.push(await inProcess(trial, () => trial.library!(library, { host: sandbox.host })));
      await trial.close?.();
      sandbox.remove();
    }
    const list = (values: number[]) =>
      values.map((value) => Math.round(value).toLocaleString('en')).join(' / ');
    rows.push({
      work: title,
      N: list(sizes),
      'command or server, ms': list(direct),
      growth: direct.length > 1 ? ratio(direct.at(-1)! / direct.at(-2)!) : '',
      'library, ms': list(called),
    });
  }
  printTable('Other work, at a usual size and ten times that', rows);
}
