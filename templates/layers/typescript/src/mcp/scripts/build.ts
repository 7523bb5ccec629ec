import { build } from 'esbuild';
import { BUNDLE_OPTIONS } from './compile.mjs';
import { projectPlugin } from './project.ts';
import { reportFailure } from './report-failure.ts';

try {
  await build({
    ...BUNDLE_OPTIONS,
    entryPoints: ['src/mcp/main.ts'],
    plugins: [await projectPlugin()],
    logLevel: 'info',
  });
} catch (error) {
  reportFailure(error);
  process.exitCode = 1;
}
