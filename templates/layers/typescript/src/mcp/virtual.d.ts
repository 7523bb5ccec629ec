// What the build supplies. See scripts/project.ts.

declare module 'virtual:project' {
  const project: import('./catalog.ts').Project;
  export default project;
}

interface ImportMeta {
  /** Missing where a test or a script imports the source itself. */
  project?: {
    /** The server's name. Missing under `dev`, which must not touch the real server's data. */
    name?: string;
    /** From mcp-server.json. */
    assets: string[];
    defaults: Record<string, string>;
    /** For the cli add-on: "programs" in config.json at the time of the build. */
    programs?: unknown;
  };
}
