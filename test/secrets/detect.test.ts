import { describe, expect, it } from 'vitest';
import { settingsOf } from '../../src/core/server.ts';
import { secretsIn, secretsOf } from '../../src/secrets/detect.ts';
import { createRedactor } from '../../src/secrets/redactor.ts';
import { expand, rowsOf, specOf } from './table.ts';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];

it('catches 98% of the credentials in the table, and refuses at most 3% of the rest', () => {
  const rows = SEEDS.flatMap(rowsOf).map((row) => ({ ...row, found: secretsOf(row.spec) }));
  const [credentials, harmless] = [rows.filter((it) => it.secret), rows.filter((it) => !it.secret)];
  const missed = credentials.filter(
    ({ found, secret }) => !found.some((it) => it.value.includes(secret!)),
  );
  const refused = harmless.filter(({ found }) => found.length > 0);
  expect(Math.min(credentials.length, harmless.length) / SEEDS.length).toBeGreaterThanOrEqual(150);
  expect(missed.length / credentials.length).toBeLessThanOrEqual(0.02);
  expect(refused.length / harmless.length).toBeLessThanOrEqual(0.03);
});

const inRow = (text: string) => {
  const [, name, value] = /^([A-Z_]+)=(.*)$/.exec(text) ?? [];
  if (name) return specOf({ env: { [name]: value } });
  return specOf(text.startsWith('https:') ? { url: text } : { args: text.split(' ') });
};

describe.each(['hunter2', 'p@ss/w#rd&x', '<hex:32>', '<alnum:40>'])(
  'the credential %s',
  (pattern) => {
    const isKey = pattern.startsWith('<');
    const forms = [
      'postgres://app@srv:%@host',
      'DATABASE_URL=mysql://app:%@host:3306/db',
      'root:%@tcp(host)/db',
      'CONNECTION=Server=h;UID=sa;PWD=%;',
      '--headers X-API-Key %',
      '-e DB_PASSWORD=%',
      '--password=%',
      'DD_APPKEY=%',
      ...(pattern.includes('/') ? [] : ['scott/%@host:1521/orcl']),
      ...(isKey
        ? ['https://host/fc-%/v2/mcp', 'https://host/mcp?code=%', '%', 'SLACK_TOKEN_USER=%']
        : []),
      ...(pattern.includes('/')
        ? []
        : [
            'HOOK=https://hooks.slack.com/services/T0/B0/%',
            'HOOK=https://hooks.zapier.com/hooks/catch/1/%/',
          ]),
    ];
    it.each(forms)('is found and wholly masked in %s', (form) => {
      for (const seed of SEEDS) {
        const secret = expand(pattern, `${seed}`);
        const spec = inRow(form.replace('%', () => secret));
        expect(
          secretsOf(spec)
            .map(({ value }) => value)
            .join(),
        ).toContain(secret);
        const shown = JSON.stringify(createRedactor(spec, { shown: settingsOf(spec) }).server());
        expect(shown).not.toContain(secret.slice(-4));
      }
    });
  },
);

it.each([
  'THINKING_TOKENS=8000',
  'TOKEN_TTL_SECONDS=3600',
  'TIKTOKEN_ENCODING=cl100k_base',
  'CONFLUENCE_SPACE_KEY=ENG',
  'AUTH_SERVER=https://login.example.com',
  'AZURE_TOKEN_CREDENTIALS=AzureCliCredential',
  'LLM_MODEL=Qwen3-Coder-30B-A3B-Instruct-FP8',
  'OP_TOKEN=op://Private/GitHub/token',
  'API_KEY=YOUR_API_KEY_HERE',
])('%s is no credential', (text) => {
  expect(secretsOf(inRow(text))).toEqual([]);
});

it.each(['a=', 'a=b;', 'a://b:', 'a:b@', '"a":"', ' -a ', 'a/', 'aB1', '${', '{', 'a b=', 'your'])(
  'a megabyte of %j is searched to its end',
  (piece) => {
    // Quadratic work on this much would outlast the test.
    const text = `${piece.repeat(1e6 / piece.length)} ghp_${'a1'.repeat(18)}`;
    expect(secretsIn('A', text).map(({ value }) => value.slice(-40))).toContain(text.slice(-40));
  },
);
