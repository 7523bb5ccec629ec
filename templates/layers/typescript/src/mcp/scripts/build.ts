import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { type BuildRecord, RECORD_FILE } from '../build-record.ts';
import { PACKED_ASSETS } from '../paths.ts';
import { ROOT } from '../root.mjs';
import { bundling } from './bundling.ts';
import { BUNDLE_OPTIONS } from './compile.mjs';
import { describeNative } from './native.ts';
import { withDependencies } from './packages.ts';
import { factsPlugin, projectPlugin } from './project.ts';
import { reportFailure } from './report-failure.ts';
import { quickSdkStart } from './sdk-start.ts';

const PRELUDE_IMPORT = "import * as __prelude from './prelude.js'; __prelude.handOver();";

async function bundle(entry: string, plugins: Plugin[]): Promise<string> {
  const options = { ...BUNDLE_OPTIONS, entryPoints: [entry], plugins, write: false };
  const code = (await build(options)).outputFiles?.[0]?.text ?? '';
  // Making a `require` slows every start, and most bundles have no use for one.
  const bare = code.replace(`${BUNDLE_OPTIONS.banner?.js}\n`, '');
  return /\brequire\b/.test(bare) ? code : bare;
}

async function buildServer(): Promise<void> {
  const { plugin, outside } = bundling();
  const project = await projectPlugin();
  let code = await bundle('src/mcp/main.ts', [project, quickSdkStart, plugin]);
  // A bundled CommonJS package asks for it too late for `guardChildrenIfImported` to see.
  if (/require\("(node:)?child_process"\)/.test(code)) code += "import 'node:child_process';\n";
  const packages = [...outside].sort();
  const [entry, prelude] = [join(ROOT, 'dist/index.js'), join(ROOT, 'dist/prelude.js')];
  mkdirSync(join(ROOT, 'dist'), { recursive: true });
  rmSync(PACKED_ASSETS, { recursive: true, force: true });

  if (packages.length > 0) {
    const native = describeNative(withDependencies(packages));
    const record: BuildRecord = { format: 1, packages, native };
    writeFileSync(RECORD_FILE, `${JSON.stringify(record, null, 2)}\n`);
    writeFileSync(prelude, await bundle('src/mcp/prelude.ts', [factsPlugin()]));
    // After the line that names the interpreter.
    code = code.replace('\n', `\n${PRELUDE_IMPORT}\n`);
  } else {
    for (const file of [RECORD_FILE, prelude]) rmSync(file, { force: true });
  }
  writeFileSync(entry, code, { mode: 0o755 });
  console.error(`Built dist/index.js (${Math.ceil(code.length / 1024)} KB).`);
  if (packages.length > 0) console.error(`Shipped as installed: ${packages.join(', ')}.`);
}

try {
  await buildServer();
} catch (error) {
  reportFailure(error);
  process.exitCode = 1;
}
