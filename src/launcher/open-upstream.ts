import type { Launch, ServerSpec } from '../core/server.ts';
import type { LauncherContext } from './context.ts';
import { startServer } from './server-process.ts';
import type { Upstream } from './upstream.ts';

// With it, all that starts a server is one file of the build.
export { resolveServer } from './values.ts';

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
  return startServer(launch, options);
}
