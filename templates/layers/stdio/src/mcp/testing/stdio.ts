import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ENTRY, type Launched, type LaunchOptions, temporaryData } from './launch.ts';

/** The client probes with a second process and drops its stderr, unless given a subclass. */
class OneProcessTransport extends StdioClientTransport {}

export async function launch({ env, args = [] }: LaunchOptions): Promise<Launched> {
  const { MCP_DATA_DIR, remove } = temporaryData();
  const transport = new OneProcessTransport({
    command: process.execPath,
    args: [ENTRY, ...args],
    env: { MCP_DATA_DIR, ...env },
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr?.on('data', (chunk) => {
    stderr += chunk;
  });
  return { transport, stderr: () => stderr, stop: () => transport.close().then(remove) };
}
