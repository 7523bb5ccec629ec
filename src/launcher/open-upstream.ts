import type { Launch, ServerSpec } from '../core/server.ts';
import type { LauncherContext } from './context.ts';
import type { Upstream } from './upstream.ts';

export async function openUpstream(
  launch: Launch,
  spec: ServerSpec,
  context: LauncherContext,
): Promise<Upstream> {
  if (launch.transport !== 'stdio') throw new Error(`${context.name} is no command.`);
  const { startServer } = await import('./server-process.ts');
  return startServer(launch, { readsErrors: Boolean(spec.log) });
}
