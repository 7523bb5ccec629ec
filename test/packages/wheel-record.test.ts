import { hash } from 'node:crypto';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { distributionFiles } from '../../src/releases/python/deployed.ts';
import { testSandbox } from '../support/test-sandbox.ts';

// A module that is missed stays in the environment, which an update replaces with all that it saved.
test("a distribution's files are found however its RECORD hashes them", () => {
  const box = testSandbox();
  const names = ['a/usual.py', 'a/other.py', 'a/none.py', 'a/with,comma.py'];
  for (const name of names) box.write(`site/${name}`, 'text');
  const rows = [
    `a/usual.py,sha256=${hash('sha256', 'text', 'base64url')},4`,
    `a/other.py,sha512=${hash('sha512', 'text', 'base64url')},4`,
    'a/none.py,,',
    '"a/with,comma.py",,',
    'a/gone.pyc,,',
    'a-1.dist-info/RECORD,,',
  ];
  const files = distributionFiles(
    dirname(box.write('site/a-1.dist-info/RECORD', rows.join('\r\n'))),
  );
  expect([...files]).toEqual(names.map((name) => [name, files.get('a/usual.py')]));
});
