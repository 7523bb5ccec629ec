import type { Context } from '../core/host.ts';
import type { Project } from '../core/project.ts';
import type { Tool } from '../probe/protocol.ts';

export interface PackRequest {
  out?: string;
  dryRun?: boolean;
  /** `vsix`: the first half of the extension's id. */
  publisher?: string;
  /** `registry`: the entry's name, or just its namespace. */
  name?: string;
  /** `registry`: where the server is hosted, for a remote entry. */
  url?: string;
}

/** Paths with forward slashes, and what each holds. */
export type Files = Map<string, string | Uint8Array>;

/** What a target has decided to hand out. Making it builds and writes nothing. */
export interface Artifact {
  defaultFile: string;
  /** What an archive holds, or the files that are written. An installed package is one item. */
  contents(): string[];
  /** Asked again once it is written. */
  notes(file: string): string[];
  /** Throws unless `file` is absent or an earlier artifact of this kind. */
  checkDestination(file: string): void | Promise<void>;
  /** Lays out what will be shipped in an empty folder, and returns it as a source to start. */
  stage(folder: string): string;
  write(file: string, tools: Tool[]): void | Promise<void>;
}

export type Target = (
  project: Project,
  request: PackRequest,
  context: Context,
) => Promise<Artifact>;
