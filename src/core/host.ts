import { homedir } from 'node:os';

export type Environment = Readonly<Record<string, string | undefined>>;

/** The machine as we see it. Passed in, so tests and editors can supply another. */
export interface Host {
  home: string;
  cwd: string;
  env: Environment;
  /** As `process.platform`: `linux`, `darwin`, `win32`. */
  platform: string;
}

/** How long work reaches its caller without printing, prompting or exiting. */
export interface Context {
  host: Host;
  signal?: AbortSignal;
  /** Told what is starting, such as "Installing dependencies". */
  onProgress?: (message: string) => void;
  /** Absent where nobody can be asked: the work then fails and names the flag. */
  confirm?: (question: string) => Promise<boolean>;
  /** Likewise. A secret is hidden as it is typed, and may be left empty. */
  ask?: (question: string, options: { secret: boolean; optional?: boolean }) => Promise<string>;
  /** Holds what is downloaded, for as long as the command runs. */
  scratch?: string;
  /** Collects the keys of what prompts store. Those that no entry comes to use are removed again. */
  newSecrets?: string[];
}

export function currentHost(): Host {
  return { home: homedir(), cwd: process.cwd(), env: process.env, platform: process.platform };
}
