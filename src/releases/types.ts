export type Runtime = 'node' | 'python' | 'native';

/** Some files and folders under `root`. */
export interface Inputs {
  root: string;
  paths: string[];
  skip?: string[];
}

/** A package that code in the real folder `from`, to be deployed at `at`, may load. */
export interface NodeDependency {
  name: string;
  from: string;
  at: string;
  required?: boolean;
}

/** What to put in a Python environment. */
export interface PythonNeeds {
  /** Where relative paths start, and where a `uv.lock` may be. */
  folder: string;
  /** As `requires-python`. */
  python?: string;
  /** Arguments that `pip install` and `uv pip install` both take. */
  install: string[];
  /** The project whose `uv.lock` replaces `install`. */
  locked?: string;
}

/** How a source is made runnable where it is. */
export type Build =
  | { kind: 'generated' | 'node-project'; root: string; entry: string }
  | { kind: 'node-script'; root: string; dependencies: NodeDependency[] }
  | { kind: 'python-project'; root: string; program: string };

/** A package of npm or PyPI. */
export interface Package {
  registry: 'npm' | 'pypi';
  /** On PyPI, with any extras. */
  name: string;
  /** Exact once it is installed. Before, it may be a tag or a range, or absent for the newest. */
  version?: string;
  /** A tarball or a wheel that stands in for the registry. */
  file?: string;
  /** The registry's address, where it is not the one in the user's settings. */
  index?: string;
  /** Which of its commands starts the server. */
  bin?: string;
  /** No dependency is newer than this time. */
  asOf?: string;
  /** The project whose package manager settings apply, besides the user's. */
  project?: string;
  /** The Node that native addons are built for. */
  node?: string;
  /** Its dependencies are to be chosen again, whatever was installed before. */
  afresh?: boolean;
}

/** How to make a release of a source. Plain data: nothing has been built or copied yet. */
export interface Recipe {
  /** The real path of the folder, script or archive, or else its address or the package's id. */
  source: string;
  /** Tells it from another of the same name. */
  sourceId: string;
  version?: string;
  /** For a download, whose files are new each time: its commit or checksum. */
  contentId?: string;
  runtime: Runtime;
  /** The file to start, from the deployed folder. */
  entry: string;
  /** The files whose change makes a deployed copy out of date. */
  inputs: Inputs;
  build?: Build;
  /** What is installed, in place of `build` and `files`. */
  package?: Package;
  /** What is copied. Absent for a bundle, of which everything is. */
  files?: Inputs;
  /** A generated project's, which are copied besides `files`. */
  assets?: string[];
  /** `declared`: those of the package.json among its files. `recorded`: those that its build names. */
  dependencies?: NodeDependency[] | 'declared' | 'recorded';
  /** `declared`: by the pyproject.toml or requirements.txt among its files. */
  python?: PythonNeeds | 'declared';
  /** For when the copy does not start. */
  advice?: string;
}

export interface FileRecord {
  digest: string;
  size?: number;
  /** It is a link to this folder. */
  link?: string;
}

/** One built copy of a source, with the files that it brought. Every other file is the user's. */
export interface Release
  extends Pick<
    Recipe,
    'source' | 'sourceId' | 'version' | 'runtime' | 'entry' | 'inputs' | 'package'
  > {
  format: number;
  release: string;
  /** Recognises the source's folder after a rename. */
  sourceFolderId?: string;
  /** The project whose installation this is. Absent for the user's. */
  project?: string;
  projectId?: string;
  files: Record<string, FileRecord>;
  /** Files and folders that the source declares to be part of the server, whatever they hold. */
  assets?: string[];
  /** Folders that it brought with no file in them. */
  folders: string[];
  /** Files that earlier releases started. Entries may still name them, so they lead to `entry`. */
  formerEntries: string[];
  /** Paths of `files` at which the user's own version stands. */
  overridden: string[];
  /** What was offered once and then left alone, with a digest where the file is small. */
  seeds: Record<string, string>;
  /** Files that git ignores and that a build was seen to write. */
  built: string[];
  inputsDigest: string;
  /** Of the source as it was when this was built. While it holds, nothing is built again. */
  fingerprint?: string;
  /** In a kept release: the size of the files that were kept. */
  keptBytes?: number;
  /** As in format 1, a Python project's modules and what they wrote are inside its environment. */
  hasCodeInEnvironment?: boolean;
  /** The code is gone. The record says whose the remaining files are. */
  removed?: boolean;
  /** Stands for code that someone put there by hand, so that `undo` can bring it back. */
  foundThere?: boolean;
}
