import '../safety-net.ts';
import { Catalog, type Project } from '../catalog.ts';
import { guardChildren } from '../children.ts';
import { applyDefaults } from '../environment.ts';
import { serve } from '../serve.ts';
import { type Managed, STOP_LIMIT_MS, services, settlesWithin, stopServices } from '../services.ts';
import { isVerifying } from '../settings.ts';
import { compile, importCode } from './compile.mjs';
import { readIdentity } from './identity.ts';
import { MANIFEST_FILE, readManifest } from './manifest.ts';
import { projectPlugin } from './project.ts';
import { reportFailure } from './report-failure.ts';
import { watchPaths } from './watch.ts';

applyDefaults(readManifest().defaults);
const empty: Project = { identity: readIdentity(), tools: {}, resources: {}, prompts: {} };
const catalog = new Catalog(empty, { live: true });
let loaded: string | undefined;
/** The files of workspace siblings that the tools import. */
let siblings: string[] = [];

async function reload(): Promise<void> {
  try {
    const plugins = [await projectPlugin({ dev: true })];
    const { code, inputs } = await compile({ entryPoints: ['virtual:project'], plugins });
    siblings = inputs.filter((file) => file.startsWith('../'));
    // An editor's swap file is no reason to reset the tools' variables.
    if (code === loaded) return;
    await load(code);
    loaded = code;
    console.error(`Loaded ${catalog.tools.size} tools. Watching src/ and skill/.`);
  } catch (error) {
    loaded = undefined;
    reportFailure(error);
    // An empty server would pass for a working one.
    if (isVerifying()) process.exit(1);
    console.error(`Not reloaded. Still serving the last ${catalog.tools.size} good tools.`);
  }
}

/** Serves the new code and stops the old code's services, or else the other way round. */
async function load(code: string): Promise<void> {
  const old = [...services];
  const fresh = (): Managed[] => [...services].filter((service) => !old.includes(service));
  let release = (): void => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  try {
    const project = (await importCode(code)).default;
    for (const service of fresh()) service.mayStart = released;
    catalog.replace(project);
  } catch (error) {
    await stopServices(fresh());
    throw error;
  }
  if (old.length > 0) await settlesWithin(Promise.allSettled(catalog.running ?? []), STOP_LIMIT_MS);
  await stopServices(old);
  release();
}

guardChildren();
process.setSourceMapsEnabled(true);
await watchPaths(['src', 'skill', MANIFEST_FILE], reload, () => siblings);
await serve(catalog);
