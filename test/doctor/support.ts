import { diagnose } from '../../src/doctor/doctor.ts';
import { serverSource } from '../probe/support/fixtures.ts';
import { testSandbox } from '../support/test-sandbox.ts';

/** A throwaway home with a server that counts its starts. */
export function home(body = 'serve()') {
  const sandbox = testSandbox();
  const log = sandbox.write('starts', '');
  const source = `fs.appendFileSync(${JSON.stringify(log)}, '.'); ${body}`;
  const script = sandbox.write('server.mjs', serverSource(source));
  return {
    ...sandbox,
    script,
    entry: (more = {}) => ({ command: process.execPath, args: [script], timeout: 60_000, ...more }),
    servers: (file: string, mcpServers: object) =>
      sandbox.write(file, JSON.stringify({ mcpServers }, null, 2)),
    codex: (extra = '') =>
      sandbox.write(
        '~/.codex/config.toml',
        `[mcp_servers.shop]\ncommand = '${process.execPath}'\nargs = ['${script}']\n${extra}`,
      ),
    starts: () => sandbox.read('starts').length,
    doctor: (request = {}, context = {}) => diagnose(request, { host: sandbox.host, ...context }),
  };
}
