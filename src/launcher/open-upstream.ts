import type { Launch, ServerSpec } from '../core/server.ts';
import type { LauncherContext } from './context.ts';
import type { Upstream } from './upstream.ts';

export async function openUpstream(
  launch: Launch,
  spec: ServerSpec,
  context: LauncherContext,
): Promise<Upstream> {
  const options = { readsErrors: Boolean(spec.log) };
  if (launch.transport !== 'stdio') {
    const { openBridge } = await import('./bridge/open.ts');
    return openBridge(launch, context.env, options);
  }
  const { startServer } = await import('./server-process.ts');
  return startServer(launch, options);
}
