import { doesNotMatch, match } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { MULTIPLY } from '../support/http-server.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';
import { type Installed, inTurns, printTable, ratio, timeCommand } from './measure.ts';
import { ourProject } from './servers.ts';

const KEY = 'a-key-for-the-benchmark-and-nothing-else';
const ANSWER = '"result":56}';

/** wrk's script: the call, and a count of the replies that lack the right answer. */
function wrkScript() {
  const headers = {
    ...MULTIPLY.headers,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    authorization: `Bearer ${KEY}`,
  };
  return `wrk.method = "POST"
wrk.body = [=[${JSON.stringify(MULTIPLY.body)}]=]
${Object.entries(headers)
  .map(([name, value]) => `wrk.headers["${name}"] = "${value}"`)
  .join('\n')}
wrong = 0
local threads = {}
function setup(thread) table.insert(threads, thread) end
function response(_, _, body) if not body:find('${ANSWER}', 1, true) then wrong = wrong + 1 end end
function done() print("wrong: " .. threads[1]:get("wrong")) end
`;
}

async function callsPerSecond(sandbox: Sandbox, wrk: string, args: string[], tools: number) {
  // Logging stays on, to a file, as it would in production.
  const log = sandbox.at('server.log');
  // The limiter counts every call, and is set too high to refuse one.
  const limit = { MCP_RATE_LIMIT: '1000000' };
  const env = { ...sandbox.env, ...limit, PORT: '0', MCP_API_KEY: KEY, TOOLS: String(tools) };
  const server = spawn(process.execPath, args, {
    env,
    stdio: ['ignore', 'inherit', openSync(log, 'w')],
  });
  try {
    let url: string | undefined;
    while (!url && server.exitCode === null) {
      await setTimeout(50);
      url = /"url":"([^"]+)"/.exec(readFileSync(log, 'utf8'))?.[1];
    }
    const load = (seconds: number) =>
      timeCommand(sandbox, [wrk, '-t1', '-c32', `-d${seconds}s`, '-s', 'call.lua', url!]).stdout;
    load(5);
    const report = load(4);
    match(report, /wrong: 0\b/);
    doesNotMatch(report, /Non-2xx|Socket errors/);
    return Number(/Requests\/sec:\s*([\d.]+)/.exec(report)![1]);
  } finally {
    server.kill('SIGKILL');
    await once(server, 'close');
  }
}

export async function benchHttp({ peers, wrk }: Installed) {
  const sandbox = createSandbox();
  sandbox.write('call.lua', wrkScript());
  const rows = [];
  for (const tools of [1, 50]) {
    const servers = {
      'raw-http': [(await ourProject(sandbox, 'raw-http', tools)).entry],
      http: [(await ourProject(sandbox, 'http', tools)).entry],
      tmcp: [join(peers, 'tmcp.mjs'), '--http'],
      'SDK as documented': [join(peers, 'sdk.mjs'), '--http'],
      floor: [join(peers, 'floor.mjs'), '--http'],
    };
    const calls = await inTurns(servers, 3, (args) => callsPerSecond(sandbox, wrk, args, tools));
    rows.push({
      tools,
      ...calls,
      'raw-http to tmcp': ratio(calls['raw-http'] / calls.tmcp),
      'http to SDK': ratio(calls.http / calls['SDK as documented']),
    });
  }
  sandbox.remove();
  printTable('Calls a second over HTTP, 2026-07-28, 32 connections', rows);
}
