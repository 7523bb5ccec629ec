import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { writeWhole } from '../config/disk.ts';
import { CodedError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { listOf } from '../core/text.ts';
import {
  copyFile,
  digest,
  digestOfFile,
  digestsOf,
  isCode,
  type Listing,
  linkFolder,
  removeTree,
  repeatEntry,
} from './files.ts';
import { inEnvironment } from './python-paths.ts';
import {
  type DeploymentRecord,
  ENVIRONMENT_LINK,
  type Inputs,
  pathsOf,
  RECORD_FILE,
  RECORD_FORMAT,
  type Runtime,
  readRecord,
} from './record.ts';
import { pauseIfDue, type Shelf, shelfOf, tidyRemoved } from './shelf.ts';
import { digestOfInputs } from './status.ts';
import { type DeploymentChange, deploymentFolder } from './store.ts';
import {
  atShelf,
  type BeforeSwap,
  canForward,
  forwarder,
  swap,
  userFiles,
  writeRecord,
} from './swap.ts';

export interface Gathered extends Listing {
  /** A Python environment, which is made again only when `key` changes. */
  environment?: { key: string; install: (folder: string) => Promise<unknown> };
}

/** Anything that can be copied into a folder and run from there. */
export interface Deployable {
  source: string;
  /** Tells it from another of the same name. */
  sourceId: string;
  version?: string;
  runtime: Runtime;
  /** The file to start, from the deployed folder. */
  entry: string;
  inputs: Inputs;
  /** For when the copy does not start. */
  advice?: string;
  /** Builds, and says what to copy. `scratch` is a path for files that exist nowhere yet. */
  gather(context: Context, scratch: string): Promise<Gathered>;
}

export interface DeployOptions {
  /** Tries the copy in `folder`, and throws to refuse it. */
  verify?: (folder: string) => Promise<unknown>;
  force?: boolean;
  beforeSwap?: BeforeSwap;
}

const BY_HAND = 'files that mcp-install did not put there';

/** The source of a different project that is deployed under this name. */
export function otherProjectAt(host: Host, name: string, server: Deployable): string | undefined {
  const folder = deploymentFolder(host, name);
  const record = readRecord(folder);
  if (record) return record.sourceId === server.sourceId ? undefined : record.source;
  const cutShort = fs.existsSync(shelfOf(folder).swapNote);
  return !cutShort && fs.existsSync(join(folder, server.entry)) ? BY_HAND : undefined;
}

/** Builds, stages, verifies and swaps. Until the swap, what is deployed is not touched. */
export async function deploy(
  name: string,
  server: Deployable,
  context: Context,
  options: DeployOptions,
): Promise<{ change?: DeploymentChange; notes: string[] }> {
  const shelf = shelfOf(deploymentFolder(context.host, name));
  await tidyRemoved(context.host);
  return atShelf(shelf, context, async () => {
    const other = otherProjectAt(context.host, name, server);
    if (other && !options.force) await confirmReplacing(shelf, other, context);
    const gathered = await server.gather(context, shelf.scratch);
    gathered.contents.delete(RECORD_FILE);
    await pauseIfDue();
    const recorded = readRecord(shelf.live);
    const next = await describe(shelf, server, gathered, recorded);
    await pauseIfDue();
    const before = withCodeFoundThere(shelf, recorded, next);
    const theirs = userFiles(shelf.live, before);
    const notes = notesOn(shelf, gathered, theirs, before, next, other);

    if (before && isAlreadyLive(shelf, before, next, theirs)) {
      await options.verify?.(shelf.live);
      const refreshed = { ...next, release: before.release };
      if (JSON.stringify(refreshed) !== JSON.stringify(before)) writeRecord(shelf.live, refreshed);
      return { notes };
    }
    context.onProgress?.(`Deploying ${name}`);
    await stage(shelf, gathered, next, theirs, context);
    await options.verify?.(shelf.stage);
    context.signal?.throwIfAborted();
    return { change: await swap(shelf, before, next, options.beforeSwap), notes };
  });
}

async function confirmReplacing(shelf: Shelf, other: string, context: Context): Promise<void> {
  const problem = `${shelf.live} holds ${other === BY_HAND ? other : `a different project, from ${other}`}.`;
  if (await context.confirm?.(`${problem} Replace it?`)) return;
  throw new CodedError('name-taken', problem, {
    hint: 'Choose another name with --name, or replace it with --force.',
  });
}

async function describe(
  shelf: Shelf,
  { source, sourceId, version, runtime, entry, inputs }: Deployable,
  gathered: Gathered,
  before: DeploymentRecord | undefined,
): Promise<DeploymentRecord> {
  const files = digestsOf(gathered.contents);
  const environment = gathered.environment && (await makeEnvironment(shelf, gathered.environment));
  const continues = before?.runtime === runtime && canForward(before) && entry in files;
  const formerEntries = continues ? [...new Set([...before.formerEntries, before.entry])] : [];
  return {
    format: RECORD_FORMAT,
    release: randomBytes(6).toString('hex'),
    source,
    sourceId,
    version,
    runtime,
    entry,
    formerEntries: formerEntries.filter((path) => !(path in files)),
    environment,
    inputs,
    inputsDigest: digestOfInputs(inputs),
    files,
  };
}

async function makeEnvironment(
  shelf: Shelf,
  { key, install }: NonNullable<Gathered['environment']>,
): Promise<string> {
  const folder = join(shelf.environments, digest(key).slice(0, 12));
  const finished = join(folder, '.finished');
  // Its Python is a link, which dies with the installation that it came from.
  if (fs.existsSync(finished) && fs.existsSync(inEnvironment(folder, 'python'))) return folder;
  removeTree(folder);
  await install(folder);
  fs.writeFileSync(finished, '');
  return folder;
}

/** Code that was put there by hand and is in the way counts as the release before, so it is kept. */
function withCodeFoundThere(
  { live }: Shelf,
  recorded: DeploymentRecord | undefined,
  next: DeploymentRecord,
): DeploymentRecord | undefined {
  const ours = new Set(pathsOf(recorded));
  const inTheWay = Object.keys(next.files)
    .filter((path) => !ours.has(path) && (isCode(path) || path === next.entry))
    .flatMap((path) => {
      const found = digestOfFile(join(live, path));
      return found ? [[path, found] as const] : [];
    });
  if (inTheWay.length === 0) return recorded;
  const files = { ...recorded?.files, ...Object.fromEntries(inTheWay) };
  if (recorded) return { ...recorded, files };
  const release = `before-${next.release}`;
  return { ...next, release, sourceId: live, environment: undefined, files, foundThere: true };
}

function isAlreadyLive(
  { live }: Shelf,
  before: DeploymentRecord,
  next: DeploymentRecord,
  theirs: Set<string>,
): boolean {
  const essence = (it: DeploymentRecord): string =>
    JSON.stringify([it.sourceId, it.entry, it.environment, it.files]);
  const intact = (path: string): boolean =>
    path in next.files
      ? theirs.has(path) || digestOfFile(join(live, path)) === next.files[path]
      : fs.existsSync(join(live, path));
  return essence(before) === essence(next) && pathsOf(next).every(intact);
}

/** The stage is the live folder as it will be, so a server that rejects the user's settings shows it. */
async function stage(
  shelf: Shelf,
  gathered: Gathered,
  next: DeploymentRecord,
  theirs: Set<string>,
  { signal }: Context,
): Promise<void> {
  fs.mkdirSync(shelf.stage, { recursive: true });
  for (const path of theirs) repeatEntry(join(shelf.live, path), join(shelf.stage, path), false);
  for (const [path, file] of gathered.contents) {
    if (theirs.has(path)) continue;
    await pauseIfDue();
    signal?.throwIfAborted();
    const [live, staged] = [join(shelf.live, path), join(shelf.stage, path)];
    if (isCode(path) && digestOfFile(live) === next.files[path]) repeatEntry(live, staged, true);
    else copyFile(file, staged, { durable: isCode(path) && !path.includes('node_modules/') });
  }
  for (const path of next.formerEntries) {
    writeWhole(join(shelf.stage, path), forwarder(next, shelf.live));
  }
  if (next.environment) linkFolder(next.environment, join(shelf.stage, ENVIRONMENT_LINK));
}

function notesOn(
  { live }: Shelf,
  { withheld }: Gathered,
  theirs: Set<string>,
  before: DeploymentRecord | undefined,
  next: DeploymentRecord,
  other: string | undefined,
): string[] {
  const notes: string[] = [];
  const absent = withheld.filter((path) => !fs.existsSync(join(live, path)));
  if (absent.length > 0) {
    notes.push(
      `Not copied, as they may hold secrets: ${listOf(absent)}. Pass variables with --env; a file that the server opens can be copied to ${live}.`,
    );
  }
  const overruled = [...theirs].filter(
    (it) => it in next.files && next.files[it] !== before?.files[it],
  );
  if (overruled.length > 0)
    notes.push(`Kept your ${listOf(overruled)} in ${live}, not the source's.`);
  if (other && theirs.size > 0) {
    notes.push(`Still in ${live} from the project that was there: ${listOf([...theirs])}.`);
  }
  return notes;
}
