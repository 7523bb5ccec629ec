import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Json } from '../../../src/config/types.ts';
import { mergeValues, settingsChange } from '../../../src/scaffold/upgrade/settings.ts';

async function merged(path: string, written: any, wanted: any, text: string) {
  const { files, notes } = await settingsChange({
    path,
    written,
    wanted,
    before: Buffer.from(text),
  });
  return { text: files[0]?.content.toString() ?? text, notes };
}

test.each([
  ['1.9.0', '1.10.0', false],
  ['^1.9.5', '1.10.0', false],
  ['1.11.0', '1.11.0', true],
  ['catalog:', 'catalog:', true],
])('when our pin moves from 1.9.0 to 1.10.0, %s becomes %s', async (theirs, after, noted) => {
  const ours = (version: string) => ({ devDependencies: { zod: version } });
  // The owner has also moved the package to the other section.
  const file = (version: string) => `\ufeff{\r\n\t"dependencies": { "zod": "${version}" }\r\n}`;
  const { text, notes } = await merged('package.json', ours('1.9.0'), ours('1.10.0'), file(theirs));
  expect([text, notes.length > 0]).toEqual([file(after), noted]);
});

test('a package that we drop stays, and a script that we drop goes', async () => {
  const written = { scripts: { a: 'x', b: 'y' }, devDependencies: { yaml: '2.0.0', zod: '4.0.0' } };
  const wanted = { scripts: { a: 'x' }, devDependencies: { zod: '4.0.0' } };
  const { text } = await merged('package.json', written, wanted, JSON.stringify(written));
  expect(JSON.parse(text)).toEqual({ ...written, scripts: { a: 'x' } });
});

test('Python pins move in place, with their extras and comments', async () => {
  const ours = (...dependencies: string[]) => ({ project: { dependencies } });
  const { text, notes } = await merged(
    'pyproject.toml',
    ours('mcp==2.4.1', 'python-dotenv==1.0', 'uvicorn==0.5', 'pyyaml==6.0'),
    ours('mcp==2.10.0', 'platformdirs==4.0', 'python-dotenv==1.2', 'uvicorn==0.6'),
    `[project]
dependencies = [
    "mcp[cli]==2.4.1",  # for mcp dev
    "Python_Dotenv>=1.1",
    # a fork
    "uvicorn @ file:///fork",
    "pyyaml==6.0",
]
`,
  );
  expect(text).toBe(`[project]
dependencies = [
    "mcp[cli]==2.10.0",  # for mcp dev
    "Python_Dotenv==1.2",
    # a fork
    "uvicorn @ file:///fork",
    "pyyaml==6.0",
    "platformdirs==4.0",
]
`);
  expect(notes).toEqual([expect.stringContaining('Kept your project.dependencies.uvicorn')]);
});

test("a merge takes the one side that changed, keeps the owner's keys, and can be repeated", () => {
  const leaf = fc.constantFrom<Json>(1, 2, 'a', true);
  const map = (value: fc.Arbitrary<Json>) =>
    fc.dictionary(fc.constantFrom('a', 'b', 'c'), value, { noNullPrototype: true });
  const settings = map(fc.oneof(leaf, fc.subarray(['x', 'y', 'z']), map(leaf)));
  const merge = (written: Json, wanted: Json, present: any): any =>
    mergeValues(written, wanted, present, () => {});
  const unordered = (value: Json) =>
    JSON.parse(JSON.stringify(value, (_, it) => (Array.isArray(it) ? it.toSorted() : it)));
  const property = fc.property(settings, settings, settings, (written, wanted, present) => {
    expect(unordered(merge(written, wanted, written))).toEqual(unordered(wanted));
    expect(merge(written, written, present)).toEqual(present);
    const once = merge(written, wanted, { ...present, mine: 1 });
    expect(once.mine).toBe(1);
    expect(merge(written, wanted, once)).toEqual(once);
  });
  fc.assert(property, { seed: 13, numRuns: 1000 });
});
