import { once } from 'node:events';
import { request } from 'node:https';
import { describe, expect, onTestFinished, test } from 'vitest';
import { fixtureFiles } from '../contract/fixtures.ts';
import { beAsked, shakeHands } from '../http/session-cases.ts';
import {
  call,
  freePort,
  HTTP_TEMPLATES,
  type HttpServer,
  MULTIPLY,
  readAnswer,
  type Sent,
  startHttpServer,
} from '../support/http-server.ts';
import { usePackedProject } from './support/http-project.ts';
import { debianTool } from './support/tools.ts';

const NAME = 'mcp.example.com';
const POLL = { timeout: 30_000 };

const ask = (params: object = {}) =>
  call(
    'fixture_ask',
    { about: 'Word', rounds: 1 },
    {
      _meta: { 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } },
      ...params,
    },
  );

const asksServedBy = ({ log }: HttpServer) =>
  log.filter((line) => line.includes('fixture_ask')).length;

describe.each(HTTP_TEMPLATES)('two replicas of %s behind nginx', (template) => {
  const setup = usePackedProject(template, { files: fixtureFiles(template) });

  async function startReplicas(env: Record<string, string>) {
    const start = () =>
      startHttpServer(setup.sandbox, setup.project, { MCP_ALLOWED_HOSTS: NAME, ...env });
    const replicas = await Promise.all([start(), start()]);
    onTestFinished(async () => void (await Promise.all(replicas.map(({ stop }) => stop()))));
    return replicas;
  }

  /** Runs the configuration in the generated README, with only its addresses and paths changed. */
  async function startNginx(replicas: HttpServer[]) {
    const { sandbox, project } = setup;
    const nginx = await debianTool('nginx', '/usr/sbin/nginx');
    const port = await freePort();
    const certificate = ['-keyout', 'privkey.pem', '-out', 'fullchain.pem', '-subj', `/CN=${NAME}`];
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
    await sandbox.run('openssl', ['req', '-x509', ...key, ...certificate], { reject: true });
    const site = /```nginx\n(.*?)```/s
      .exec(project.read('README.md'))![1]!
      .replace(/127\.0\.0\.1:320([23])\b/g, (_, digit) => new URL(replicas[digit - 2]!.url).host)
      .replace('listen 443', `listen 127.0.0.1:${port}`)
      .replaceAll('/etc/ssl/mcp', sandbox.cwd);
    const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
    const config = `daemon off; master_process off; pid nginx.pid; events {}
      http { access_log off; ${folders.map((kind) => `${kind}_temp_path ${kind};`).join(' ')} ${site} }`;
    const args = ['-p', sandbox.cwd, '-e', 'stderr', '-c', sandbox.write('nginx.conf', config)];
    const proxy = sandbox.run(nginx, args);
    onTestFinished(async () => {
      proxy.kill();
      await proxy;
    });

    async function open({ headers, body }: Sent) {
      const outgoing = request(`https://127.0.0.1:${port}/mcp`, {
        method: 'POST',
        ca: sandbox.read('fullchain.pem'),
        headers: {
          host: NAME,
          authorization: `Bearer ${replicas[0]!.key}`,
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
          ...headers,
        },
      });
      return (await once(outgoing.end(JSON.stringify(body)), 'response'))[0];
    }
    const send = async (sent: Sent) => readAnswer(await open(sent));
    await expect.poll(async () => (await send(MULTIPLY)).status, POLL).toBe(200);
    return { open, send };
  }

  async function askAndResume(send: (sent: Sent) => Promise<any>) {
    const { resultType, requestState } = (await send(ask())).json.result;
    expect(resultType).toBe('input_required');
    const inputResponses = { word: { action: 'accept', content: { word: 'yes' } } };
    return (await send(ask({ requestState, inputResponses }))).json;
  }

  test('resume each other’s calls, stream, and cover for one that stops', async () => {
    const replicas = await startReplicas({ MCP_STATE_SECRET: 's'.repeat(32) });
    const { open, send } = await startNginx(replicas);

    expect((await askAndResume(send)).result.structuredContent).toEqual({ words: ['yes'] });
    await expect.poll(() => replicas.map(asksServedBy), POLL).toEqual([1, 1]);

    // Progress gets through the proxy while the call runs, and leaving aborts the tool.
    const wait = (ms: number) => call('fixture_wait', { ms }, { _meta: { progressToken: 1 } });
    const stream = await open(wait(1e6));
    expect(String(await once(stream, 'data'))).toContain('notifications/progress');
    stream.destroy();
    await expect.poll(() => replicas.flatMap(({ log }) => log), POLL).toContain('wait stopped');

    const running = [await open(wait(500)), await open(wait(500))];
    const exited = replicas[0].stop('SIGTERM');
    await expect.poll(() => replicas[0].log.join(), POLL).toContain('stopping');
    for (const { json } of await Promise.all(running.map(readAnswer))) {
      expect(json.result.structuredContent).toEqual({ waited: 500 });
    }
    for (let turn = 0; turn < 4; turn++) expect((await send(MULTIPLY)).status).toBe(200);
    expect(await exited).toBe(0);
  });

  test('lead a session’s answers to the replica that asked', async () => {
    const proxy = await startNginx(await startReplicas({}));
    const headers = await shakeHands(proxy);
    for (let turn = 0; turn < 3; turn++) {
      const { answer: body, next } = await beAsked(proxy, headers);
      expect((await proxy.send({ body, headers })).status).toBe(202);
      expect((await next()).result.structuredContent).toEqual({ words: ['yes'] });
    }
  });

  test('refuse each other’s state without a shared secret', async () => {
    const { send } = await startNginx(await startReplicas({}));
    expect((await askAndResume(send)).error.code).toBe(-32602);
  });
});
