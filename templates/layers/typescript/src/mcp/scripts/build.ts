import { build, type Plugin } from 'esbuild';
import { BUNDLE_OPTIONS } from './compile.mjs';
import { projectPlugin } from './project.ts';
import { reportFailure } from './report-failure.ts';

/** The SDK imports `node:process`, which makes Node set up every lazy part of it at each start. */
const globalProcess: Plugin = {
  name: 'global-process',
  setup({ onResolve, onLoad }): void {
    const namespace = 'global';
    onResolve({ filter: /^node:process$/ }, ({ importer, path }) =>
      /@modelcontextprotocol[\\/]server[\\/]/.test(importer) ? { namespace, path } : undefined,
    );
    onLoad({ namespace, filter: /^/ }, () => ({ contents: 'export default globalThis.process;' }));
  },
};

try {
  await build({
    ...BUNDLE_OPTIONS,
    entryPoints: ['src/mcp/main.ts'],
    plugins: [await projectPlugin(), globalProcess],
    logLevel: 'info',
  });
} catch (error) {
  reportFailure(error);
  process.exitCode = 1;
}
