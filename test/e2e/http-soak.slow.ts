import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { fixtureFiles } from '../contract/fixtures.ts';
import {
  call,
  HTTP_TEMPLATES,
  MULTIPLY,
  modern,
  readAnswer,
  type Sent,
  startHttpServer,
} from '../support/http-server.ts';
import { usePackedProject } from './support/http-project.ts';

const CALLS = 200_000;
const ROUNDS = 10;
const CLIENTS = 32;
const MEGABYTE = 2 ** 20;

const MEMORY = `import { setTimeout as sleep } from 'node:timers/promises';
  import { counts, fixture } from './_fixture.ts';
  export default fixture('memory', {}, async () => {
    await sleep(500);
    gc();
    return { ...process.memoryUsage(), ...counts, handles: process.getActiveResourcesInfo().length };
  });`;

const legacyCall = (name: string, args: object): Sent => ({
  body: {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name, arguments: args, _meta: { progressToken: 1 } },
  },
});

/** Of every 20 calls, these four are dropped mid-stream. */
const DROPPED = [
  call('fixture_wait', { ms: 1e6 }, { _meta: { progressToken: 1 } }),
  call('fixture_wait', { ms: 1e6 }, { _meta: { progressToken: 1 } }),
  legacyCall('fixture_wait', { ms: 1e6 }),
  modern('subscriptions/listen', { notifications: { toolsListChanged: true } }),
];
const FINISHED = [
  call('fixture_wait', { ms: 0 }, { _meta: { progressToken: 1 } }),
  legacyCall('calculator', MULTIPLY.body.params.arguments),
];

describe.each(HTTP_TEMPLATES)('%s', (template) => {
  const files = { ...fixtureFiles(template), 'src/tools/memory.ts': MEMORY };
  const setup = usePackedProject(template, { files });

  test('keeps its memory flat over 200,000 calls, with clients dropping mid-stream', async () => {
    const { sandbox, project } = setup;
    const server = await startHttpServer(sandbox, project, { MCP_RATE_LIMIT: '1000000' }, [
      '--expose-gc',
      project.entry,
    ]);
    onTestFinished(async () => void (await server.stop()));
    const agent = new Agent({ keepAlive: true });
    const common = {
      authorization: `Bearer ${server.key}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };

    async function exchange(turn: number) {
      const dropped = DROPPED[turn % 20];
      const sent = dropped ?? FINISHED[(turn % 20) - DROPPED.length] ?? MULTIPLY;
      const headers = { ...common, ...sent.headers };
      const outgoing = request(server.url, { method: 'POST', agent, headers });
      const [response] = await once(outgoing.end(JSON.stringify(sent.body)), 'response');
      if (response.statusCode !== 200) throw new Error(`Call ${turn}: ${response.statusCode}`);
      if (dropped) {
        await once(response, 'data');
        // A reset leaves no port waiting, of which there would not be enough.
        response.on('error', () => {}).socket.resetAndDestroy();
      } else if (!(await readAnswer(response)).json.result.structuredContent) {
        throw new Error(`Call ${turn} has no result.`);
      }
    }

    const samples: any[] = [];
    let turn = 0;
    for (let round = 1; round <= ROUNDS; round++) {
      const client = async () => {
        while (turn < (CALLS / ROUNDS) * round) await exchange(turn++);
      };
      await Promise.all(Array.from({ length: CLIENTS }, client));
      agent.destroy();
      samples.push((await server.send(call('fixture_memory'))).json.result.structuredContent);
      server.log.length = 0;
    }

    const megabytes = (key: string) => samples.map((sample) => (sample[key] / MEGABYTE).toFixed(1));
    console.log(`${template} heap MB: ${megabytes('heapUsed')}; resident MB: ${megabytes('rss')}`);
    const [warm, last] = [samples[1], samples.at(-1)];
    expect(last.stopped).toBe((CALLS / 20) * 3);
    expect(last.handles).toBeLessThanOrEqual(warm.handles);
    // Leaking 13 bytes a call would break this.
    expect(last.heapUsed - warm.heapUsed).toBeLessThan(2 * MEGABYTE);
    expect(last.rss).toBeLessThan(warm.rss * 1.5);
  });
});
