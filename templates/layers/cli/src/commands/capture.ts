import { delimiter } from 'node:path';
import type { Readable } from 'node:stream';
import { refusal } from './errors.ts';
import { searchFolders } from './locate.ts';
import { endTree, endWithServer } from './process-tree.ts';
import { batchArguments, isBatchFile, systemProgram } from './windows.ts';

/** Of each stream. The end is kept as well, since that is where a program says what went wrong. */
const HEAD_BYTES = 20_000;
const TAIL_BYTES = 10_000;
/** How long to wait for output that a program's background children still hold open. */
const LINGER_MS = 1000;

export interface Launch {
  file: string;
  args: string[];
  cwd: string;
  env?: Record<string, string>;
  /** Sees all of the output, however long. */
  onStdout?(chunk: Buffer): void;
}

export interface Captured {
  /** Null when a signal ended the program. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  truncated: boolean;
}

/** Runs a program with no shell and no input. Aborting ends it and everything that it started. */
export async function capture(
  { file, args, cwd, env, onStdout }: Launch,
  signal: AbortSignal,
): Promise<Captured> {
  // Loaded on first use, which keeps it out of start-up.
  const { spawn } = process.getBuiltinModule('node:child_process');
  signal.throwIfAborted();
  const isWindows = process.platform === 'win32';
  const isBatch = isWindows && isBatchFile(file);
  const child = spawn(
    isBatch ? systemProgram('cmd.exe') : file,
    isBatch ? batchArguments(file, args) : args,
    {
      cwd,
      env: { ...inheritedEnvironment(), ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: !isWindows,
      windowsHide: true,
      windowsVerbatimArguments: isBatch,
    },
  );
  const { pid } = child;
  if (pid === undefined) {
    const { code } = await new Promise<NodeJS.ErrnoException>((resolve) =>
      child.on('error', resolve),
    );
    throw refusal(
      'START_FAILED',
      `The program could not be started (${code}). Check its installation.`,
    );
  }

  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  if (onStdout) child.stdout.on('data', onStdout);
  const end = (): void => endTree(pid);
  const release = endWithServer(pid);
  signal.addEventListener('abort', end);
  let linger: NodeJS.Timeout | undefined;
  child.on('exit', () => {
    linger = setTimeout(() => {
      child.stdout.destroy();
      child.stderr.destroy();
    }, LINGER_MS);
  });
  const exitCode = await new Promise<number | null>((resolve) => child.on('close', resolve));
  clearTimeout(linger);
  signal.removeEventListener('abort', end);
  release();

  const [out, err] = [stdout(), stderr()];
  return { exitCode, stdout: out.text, stderr: err.text, truncated: out.isCut || err.isCut };
}

/** Without this server's own settings and key, and with no way to find a program in `cwd`. */
function inheritedEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !/^(MCP_|PATH$)/i.test(name));
  return {
    ...Object.fromEntries(kept),
    PATH: searchFolders(process.env.PATH ?? '', process.platform).join(delimiter),
    NoDefaultCurrentDirectoryInExePath: '1',
    NO_COLOR: '1',
  };
}

function collect(stream: Readable): () => { text: string; isCut: boolean } {
  let head = Buffer.alloc(0);
  let tail = Buffer.alloc(0);
  let total = 0;
  stream.on('data', (chunk: Buffer) => {
    const room = HEAD_BYTES - head.length;
    if (room > 0) head = Buffer.concat([head, chunk.subarray(0, room)]);
    tail = Buffer.concat([tail, chunk.subarray(room).subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    total += chunk.length;
  });
  return (): { text: string; isCut: boolean } => {
    const omitted = total - head.length - tail.length;
    return omitted > 0
      ? { text: `${head}\n[${omitted} bytes left out]\n${tail}`, isCut: true }
      : { text: Buffer.concat([head, tail]).toString(), isCut: false };
  };
}
