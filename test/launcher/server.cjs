// A stdio server that speaks both eras and writes down what happens to it, in the folder TRACE.
const fs = require('node:fs');
const { TRACE, MODE = '' } = process.env;
const note = (file, text) => TRACE && fs.appendFileSync(`${TRACE}/${file}`, `${text}\n`);
const say = (text) => process.stdout.write(`${text}\n`);
const exists = (file) => fs.existsSync(`${TRACE}/${file}`);

note('starts', process.pid);
if (exists('broken')) process.exit(3);
if (MODE.includes('stubborn') && !process.env.MCP_VERIFY) {
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 1000);
}
let capabilities = {};

function tools() {
  const names = ['echo', ...(exists('more') ? ['more'] : [])];
  if (MODE.includes('picky') && capabilities.roots) names.push('roots');
  const description = JSON.stringify(MODE.includes('leaky') ? process.env.API_TOKEN : 'A tool.');
  const schema = '{"type":"object","properties":{"n":{"maximum":9223372036854775807}}}';
  return names.map(
    (name) => `{"name":"${name}","description":${description},"inputSchema":${schema}}`,
  );
}

const input = require('node:readline').createInterface({ input: process.stdin });
input.on('line', (line) => {
  note('received', line);
  if (!line.startsWith('{')) return say(line);
  const { method, params = {} } = JSON.parse(line);
  const id = /"id": ?("[^"]*"|\d+)/.exec(line)?.[1];
  if (!id || !method) return;
  const isModern = MODE.includes('modern') && params._meta;
  const modern = isModern ? '"resultType":"complete","ttlMs":0,"cacheScope":"private",' : '';
  const reply = (members) => say(`{"jsonrpc":"2.0","id":${id},"result":{${modern}${members}}}`);
  const offers = '"capabilities":{"tools":{},"logging":{}}';
  const { name, arguments: given = {} } = params;

  if (method === 'initialize') {
    capabilities = params.capabilities;
    const info = '"serverInfo":{"name":"demo","version":"1"}';
    reply(`"protocolVersion":"${params.protocolVersion}",${offers},${info}`);
  } else if (method === 'server/discover' && isModern) {
    reply(`"supportedVersions":["2026-07-28"],${offers}`);
  } else if (method === 'tools/list') reply(`"tools":[${tools()}]`);
  else if (method === 'logging/setLevel') reply('');
  else if (method === 'odd/method') reply(`  "request" : ${line}`);
  else if (method !== 'tools/call') {
    say(`{"jsonrpc":"2.0","id":${id},"error":{"code":-32601,"message":"Unknown method"}}`);
  } else if (name === 'crash') process.stdout.write('{"jsonrpc":"2.0","id', () => process.exit(7));
  else if (name === 'deaf') {
    input.pause();
    setInterval(() => exists('hear') && input.resume(), 20);
    reply('"content":[]');
  } else if (name !== 'hang') {
    const text = given.variable ? (process.env[given.variable] ?? 'unset') : process.cwd();
    if (given.stderr) console.error(`${given.stderr} ${text}`);
    reply(`"content":[${JSON.stringify({ type: 'text', text })}],"isError":${name === 'fail'}`);
  }
});
