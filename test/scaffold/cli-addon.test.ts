import { expect, test, vi } from 'vitest';
import { cliAddon, KNOWN_PROGRAMS } from '../../src/scaffold/addons/cli.ts';
import { INSPECTIONS } from '../../templates/layers/cli/src/commands/inspections.ts';

// It imports from another layer, which is beside it only in a generated project.
vi.mock('../../templates/layers/cli/src/commands/errors.ts', () => ({}));

const compute = async (options: object) =>
  cliAddon.compute!(options, undefined as never, undefined as never);

test('every program on offer has its inspections', () => {
  expect(KNOWN_PROGRAMS.toSorted()).toEqual(Object.keys(INSPECTIONS).sort());
});

test('no program is open whole by default', async () => {
  const source = String((await compute({})).files?.[0]?.content);
  expect(source.match(/: '\w+'/g)).toEqual(KNOWN_PROGRAMS.map(() => ": 'inspect'"));
});

test('the flags choose the list, and opening a program brings a warning', async () => {
  const { files, notes } = await compute({ clis: ['Git.exe'], openClis: ['make'] });
  expect(files?.[0]?.content).toContain("{\n  git: 'inspect',\n  make: 'all',\n}");
  expect(notes).toEqual(['Agents can run any code through: make.']);
});

test('a path is not a program', async () => {
  await expect(compute({ openClis: ['./run.sh'] })).rejects.toMatchObject({ code: 'bad-program' });
});
