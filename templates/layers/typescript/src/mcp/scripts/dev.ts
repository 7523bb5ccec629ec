import '../safety-net.ts';
import { Catalog, type Project } from '../catalog.ts';
import { serve } from '../serve.ts';
import { compile, importCode } from './compile.mjs';
import { readIdentity } from './identity.ts';
import { projectPlugin } from './project.ts';
import { reportFailure } from './report-failure.ts';
import { watchFolders } from './watch.ts';

const empty: Project = { identity: readIdentity(), tools: {}, resources: {}, prompts: {} };
const catalog = new Catalog(empty, { live: true });
let loaded: string | undefined;

async function reload(): Promise<void> {
  try {
    const code = await compile({ entryPoints: ['virtual:project'], plugins: [projectPlugin()] });
    // An editor's swap file is no reason to reset the tools' variables.
    if (code === loaded) return;
    catalog.replace((await importCode(code)).default);
    loaded = code;
    console.error(`Loaded ${catalog.tools.size} tools. Watching src/ and skill/.`);
  } catch (error) {
    loaded = undefined;
    reportFailure(error);
    console.error(`Not reloaded. Still serving the last ${catalog.tools.size} good tools.`);
  }
}

process.setSourceMapsEnabled(true);
await watchFolders(['src', 'skill'], reload);
await serve(catalog);
