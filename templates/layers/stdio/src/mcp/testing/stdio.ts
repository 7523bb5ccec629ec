import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ENTRY, type Launched, type LaunchOptions } from './launch.ts';

/** The client probes with a second process and drops its stderr, unless given a subclass. */
class OneProcessTransport extends StdioClientTransport {}

export async function launch({ env, args = [] }: LaunchOptions): Promise<Launched> {
  const transport = new OneProcessTransport({
    command: process.execPath,
    args: [ENTRY, ...args],
    env,
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr?.on('data', (chunk) => {
    stderr += chunk;
  });
  return { transport, stderr: () => stderr, stop: () => transport.close() };
}
