import { expect, test } from 'vitest';
import { textOf } from '../../src/web/text.ts';

const url = new URL('https://site.test/docs/page');

/** Each character of `bytes` is one byte. */
async function read(bytes: string, contentType = 'text/html', isCut = false) {
  const body = Buffer.from(bytes, 'latin1');
  return (await textOf({ status: 200, url, contentType, body, isCut }, 'markdown')).text;
}

const LATE = `<script>/* <meta charset=koi8-r> ${' '.repeat(4000)}*/</script>`;

test.for([
  ['text/plain; charset=windows-1252', '\x93\x80\x94', '“€”'],
  ['text/plain; charset=iso-8859-1', '\x96', '–'],
  ['text/plain; charset=euc-kr', '\x8c\x63', '똠'],
  ['text/plain; charset=iso-8859-1', '\xef\xbb\xbf\xc3\xa9', 'é'],
  ['text/html; charset=utf-8', '\xff\xfe\xe9\x00', 'é'],
  ['text/html; charset=utf-8', '<meta charset=koi8-r>\xc3\xa9', 'é'],
  ['text/html; charset=unknown', '<meta charset=shift_jis>\x93\xfa', '日'],
  ['text/html', '<!-- <meta charset=koi8-r> -->\xc3\xa9', 'é'],
  ['text/html', '<meta charset=utf-16>\xc3\xa9', 'é'],
  [
    'text/html',
    `${LATE}<meta http-equiv=Content-Type content="text/html; charset=cp1251">\xff`,
    'я',
  ],
  ['text/html', 'caf\xe9', 'café'],
  ['application/rss+xml', '<?xml version="1.0" encoding="cp1251"?>\xff', /я$/],
  ['', '<!DOCTYPE html><h1>Hello</h1>', '# Hello'],
] as const)('decodes case %#, sent as %j', async ([type, bytes, text]) => {
  expect(await read(bytes, type)).toEqual(
    typeof text === 'string' ? text : expect.stringMatching(text),
  );
});

test('a character that max_bytes cut does not change the encoding', async () => {
  expect(await read('\xc3\xa9\xe2\x82', 'text/plain', true)).toBe('é');
});

test.for([
  ['<a href=a>A</a><base target=x><base href=/v2/><base href=/v3/>', '[A](https://site.test/v2/a)'],
  ['<base href="//cdn.test/"><img alt=A src="a b.png">', '![A](https://cdn.test/a%20b.png)'],
  [
    '<meta http-equiv=refresh content="0; URL=\'new\'">',
    '[This page redirects here](https://site.test/docs/new)',
  ],
  ['<frameset><frame name=menu src=/m></frameset>', '[Frame menu](https://site.test/m)'],
  ['<p><template shadowrootmode=open>Shown</template><template>Not</template>', 'Shown'],
  ['<ol reversed><li>a<li>b</ol>', '2. a\n\n1. b'],
  ['<ol><li>a<li value=7>b<li>c</ol>', '1. a\n\n7. b\n\n8. c'],
  ['<math alttext="\\frac12"><mfrac><mn>1</mn><mn>2</mn></mfrac></math>', '`\\frac12`'],
  ['<span style="display:none">7003</span>1,000', '1,000'],
] as const)('%s reads as in a browser', async ([html, markdown]) => {
  expect(await read(html)).toBe(markdown);
});

test('thousands of tags that are never closed lose no text', async () => {
  expect((await read('<span>word '.repeat(6000))).match(/word/g)).toHaveLength(6000);
});

test('in XHTML, a tag can close itself', async () => {
  expect(await read('<script src="a.js"/><p>Text</p>', 'application/xhtml+xml')).toBe('Text');
});

test.for([
  ['<tr><td rowspan=2>a<td>b<tr><td>c', ['a,b', 'a,c']],
  ['<tr><td>a<td>b<td rowspan=2>c<tr><td>d', ['a,b,c', 'd,,c']],
  ['<tr><td rowspan=2 colspan=2>a<td>b<tr><td>c', ['a,,b', 'a,,c']],
  ['<tr><td rowspan=0>a<td>b<tr><td>c<tbody><tr><td>d<td>e', ['a,b', 'a,c', 'd,e']],
  ['<tr><th>a<tr><td>b<td>c', ['a,', 'b,c']],
  ['<tfoot><tr><td>c<tbody><tr><td>b<thead><tr><th>a', ['a', 'b', 'c']],
  ['<tr><td>a<td>b<tr><td hidden>x<td>c<td>d', ['a,b', 'c,d']],
] as const)('the cells of %s keep their columns', async ([rows, grid]) => {
  const lines = (await read(`<table>${rows}</table>`)).split('\n').toSpliced(1, 1);
  expect(lines.map((line) => line.replaceAll(' ', '').slice(1, -1).replaceAll('|', ','))).toEqual(
    grid,
  );
});

test.for([
  ['text/html', `<table><tr>${'<td colspan=1000 rowspan=0>'.repeat(50)}${'<tr>'.repeat(1000)}`],
  ['text/html', `<base href="/${'a'.repeat(100_000)}/">${'<a href=b>c</a>'.repeat(200)}`],
  ['text/html', '<br>'.repeat(250_001)],
  ['', '%PDF-1.7\0'],
] as const)('refuses case %#', async ([type, bytes]) => {
  await expect(read(bytes, type)).rejects.toMatchObject({ code: 'UNSUPPORTED_CONTENT' });
});
