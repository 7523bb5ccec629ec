import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

interface Entry {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** A session with a stdio server, as an agent holds one open. Lines that are no reply are skipped. */
export async function openSession({ command, args, env }: Entry, home: string) {
  const child = spawn(command, args, {
    cwd: home,
    env: { HOME: home, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  let id = 0;
  async function request(method: string, params: object) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw new Error(`The server ended during ${method}.`);
      if (value.startsWith('{') && JSON.parse(value).id === id) return JSON.parse(value).result;
    }
  }
  const clientInfo = { name: 'writer', version: '1' };
  await request('initialize', { protocolVersion: '2024-11-05', capabilities: {}, clientInfo });
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return {
    async call(name: string, input: object): Promise<string> {
      const { content, isError } = await request('tools/call', { name, arguments: input });
      if (isError) throw new Error(content[0].text);
      return content[0].text;
    },
    /** With no chance to clean up, so that its last rows stay in the database's log. */
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
