import { existsSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { findProgram } from '../../src/commands/locate.ts';
import { inspectIn, type Repository, repositoryAt, useHome } from '../support/repositories.ts';
import { useScratch } from '../support/scratch.ts';

const { folder, write } = useScratch();
useHome(folder);
const trace = join(folder, 'ran');
const program = write('program', `#!/bin/sh\ntouch '${trace}'\n`);
const secret = write('notes.txt', 'private words\n');
const cannotRun = process.platform === 'win32' || !findProgram('git');

let made = 0;
function repository(files: Record<string, string> = {}): Repository {
  const created = repositoryAt(join(folder, `repository-${made++}`));
  created.commit({ 'notes.txt': 'first\n', ...files });
  rmSync(trace, { force: true });
  return created;
}

async function expectSameAsGit(subject: Repository, ...lines: string[]) {
  for (const line of lines) {
    const { stdout, exitCode } = await subject.inspect(line);
    expect([stdout, exitCode], line).toEqual([subject.git(...line.split(' ')), 0]);
  }
}

const refused = (reason: RegExp, code = 'UNSAFE_PROJECT') => ({
  code,
  message: expect.stringMatching(reason),
});

describe.skipIf(cannotRun)('everyday reading', () => {
  let subject: Repository;
  beforeAll(() => {
    subject = repository({ 'src/app.js': 'get("/api/users")\n' });
    subject.git('tag', 'v1');
    subject.git('remote', 'add', 'origin', 'ssh://git@example.com/team/app.git');
    subject.write('notes.txt', 'stashed\n');
    subject.git('stash');
    subject.write('notes.txt', 'later\n');
  });

  test.for([
    'status -sb',
    'diff --stat',
    'log -p -Sfirst',
    'blame -L1,1 src/app.js',
    'grep -in /API/',
    'tag',
    'describe --tags',
    'stash list',
    'stash show',
    'reflog',
    'remote -v',
    'config user.name',
  ])('git %s gives the answer of plain git', (line) => expectSameAsGit(subject, line));

  test('shortlog summarises HEAD, as it does on a terminal', async () => {
    expect((await subject.inspect('shortlog -sn')).stdout).toBe('     1\tTest\n');
  });

  test('a linked work tree is read', async () => {
    subject.git('worktree', 'add', '../linked');
    await expectSameAsGit(repositoryAt(join(folder, 'linked')), 'status');
  });
});

describe.skipIf(cannotRun)('programs that a repository names', () => {
  test.for(['core.fsmonitor', 'diff.external'])('%s is not run', async (key) => {
    const subject = repository();
    subject.git('config', key, program);
    subject.write('notes.txt', 'later\n');
    expect((await subject.inspect('diff')).stdout).toContain('+later');
    expect(existsSync(trace)).toBe(false);
    subject.git('diff');
    expect(existsSync(trace)).toBe(true);
  });

  test('an answer that needs a filter is refused, and any other is given', async () => {
    const subject = repository({ '.gitattributes': '*.key filter=crypt\n' });
    subject.git('config', 'filter.crypt.clean', `'${program}'; tr a-z n-za-m`);
    subject.commit({ 'api.key': 'plain words\n' });
    subject.write('notes.txt', 'later\n');
    utimesSync(join(subject.folder, 'api.key'), 1, 1);
    rmSync(trace);
    for (const line of ['diff', 'status', 'blame api.key', 'grep words', 'ls-files -m'])
      await expect(subject.inspect(line), line).rejects.toMatchObject(refused(/filter/));
    expect(existsSync(trace)).toBe(false);
    await expectSameAsGit(
      subject,
      'diff notes.txt',
      'log -p',
      'diff --cached',
      'grep --cached first',
    );
  });

  test("the user's own filter runs, even where the repository repeats it", async () => {
    const subject = repository({ '.gitattributes': '*.big filter=own\n' });
    for (const scope of ['--global', '--local'])
      subject.git('config', scope, 'filter.own.clean', 'tr a-z A-Z');
    subject.commit({ 'data.big': 'one\n' });
    subject.write('data.big', 'two\n');
    expect((await subject.inspect('diff')).stdout).toContain('+TWO');
  });

  test('an answer that needs a text conversion is refused, with a way on', async () => {
    const subject = repository({ '.gitattributes': '*.txt diff=own\n' });
    subject.git('config', 'diff.own.textconv', program);
    for (const line of ['show', 'blame notes.txt'])
      await expect(subject.inspect(line), line).rejects.toMatchObject(refused(/--no-textconv/));
    expect(existsSync(trace)).toBe(false);
    await expectSameAsGit(subject, 'show --no-textconv', 'show --stat');
  });

  test("a submodule's edits are reported, and its programs are not run", async () => {
    const subject = repository();
    const source = repository({ '.gitattributes': '*.txt filter=inner\n' }).folder;
    subject.git('-c', 'protocol.file.allow=always', 'submodule', 'add', source, 'lib');
    subject.commit({});
    const submodule = repositoryAt(join(subject.folder, 'lib'));
    submodule.write('notes.txt', 'later\n');
    expect((await subject.inspect('status -s')).stdout).toMatch(/^ m lib/);
    await expectSameAsGit(subject, 'status', 'diff');
    await expectSameAsGit(submodule, 'diff');

    submodule.git('config', 'filter.inner.clean', program);
    await expect(subject.inspect('status')).rejects.toMatchObject(refused(/filter/));
    expect(existsSync(trace)).toBe(false);
  });
});

describe.skipIf(cannotRun)('files outside the repository', () => {
  const link = ({ folder: top }: Repository, path: string, target: string) => {
    rmSync(join(top, path), { recursive: true, force: true });
    symlinkSync(target, join(top, path));
  };

  test('are not compared outside a work tree', async () => {
    const outside = inspectIn(folder, 'git diff program notes.txt');
    await expect(outside).rejects.toMatchObject({ code: 'BAD_CWD' });
  });

  test.for([
    ['core.worktree', '../..', 'diff'],
    ['blame.ignoreRevsFile', secret, 'blame notes.txt'],
    ['core.attributesFile', '../notes.txt', 'diff'],
  ] as const)('are not reached through %s', async ([key, value, line]) => {
    const subject = repository();
    subject.git('config', key, value);
    await expect(subject.inspect(line)).rejects.toMatchObject(refused(new RegExp(key, 'i')));
  });

  test.for(['packed-refs', 'info/grafts', 'objects/info/alternates'])(
    'are not reached through a link at .git/%s',
    async (path) => {
      const subject = repository();
      link(subject, `.git/${path}`, secret);
      await expect(subject.inspect('log')).rejects.toMatchObject(refused(/link in \.git/));
    },
  );

  test('are not reached through a tracked folder that became a link', async () => {
    const subject = repository({ 'docs/notes.txt': 'first\n' });
    link(subject, 'docs', folder);
    await expect(subject.inspect('grep words')).rejects.toMatchObject(refused(/"docs"/));
    subject.git('update-index', '--force-remove', 'docs/notes.txt');
    await expect(subject.inspect('blame docs/notes.txt')).rejects.toMatchObject(refused(/path/));
  });

  test('are not reached through a path in the index', async () => {
    const subject = repository({ 'up/notes.txt': 'first\n' });
    const index = readFileSync(join(subject.folder, '.git/index'), 'latin1');
    subject.write('.git/index', Buffer.from(index.replace('up/notes', '../notes'), 'latin1'));
    await expect(subject.inspect('diff')).rejects.toMatchObject(refused(/"\.\."/));
  });
});

test.skipIf(cannotRun).for(['https://token@example.com/app', 'ssh://me:token@example.com/app'])(
  'the remote %s is not printed',
  async (url) => {
    const subject = repository();
    subject.git('remote', 'add', 'origin', url);
    subject.git('update-ref', '-m', `pull ${url}`, 'refs/heads/pulled', 'HEAD');
    for (const line of ['remote -v', 'remote get-url origin', 'reflog pulled'])
      await expect(subject.inspect(line)).rejects.toMatchObject(refused(/URL/, 'OUTPUT_WITHHELD'));
  },
);
