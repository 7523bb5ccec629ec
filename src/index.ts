import { parseDuration } from './core/duration.ts';
import { asCodedError, CodedError } from './core/errors.ts';
import { type Context, currentHost, type Host } from './core/host.ts';
import { parseOwnValue, type Value } from './core/values.ts';
import type { Listing } from './install/list.ts';
import type { OutdatedReport, RegisterReport, Report, UpdateReport } from './install/report.ts';
import type { Status } from './install/status.ts';
import type { LogEvent } from './launcher/log-event.ts';
import type {
  CallOptions,
  GeneratedProject,
  GenerateOptions,
  ListOptions,
  LoginOptions,
  LogoutOptions,
  LogsOptions,
  NameOptions,
  PinOptions,
  RegisterOptions,
  SearchOptions,
  SetupOptions,
  StatusOptions,
  ToolsOptions,
  UpdateOptions,
} from './library/options.ts';
import type { LoginReport, LogoutReport } from './login/types.ts';
import type {
  ListedSecret,
  RemoveSecretRequest,
  SecretReport,
  SetSecretRequest,
} from './secrets/types.ts';
import type { SetupReport } from './setup/types.ts';
import type { SearchResult } from './sources/registry/types.ts';
import type { ToolsReport } from './tools/types.ts';

export type { Result } from './core/result.ts';
export type { Scope } from './core/server.ts';
export type { ListedServer } from './install/list.ts';
export type * from './library/options.ts';
export type { SignInPrompt } from './sign-in/types.ts';
export type {
  Host,
  ListedSecret,
  Listing,
  LogEvent,
  LoginReport,
  LogoutReport,
  OutdatedReport,
  RegisterReport,
  Report,
  SearchResult,
  SecretReport,
  SetupReport,
  Status,
  ToolsReport,
  UpdateReport,
};
export { CodedError, currentHost };

/** A failure that came with a report: some agents may have been changed all the same. */
export class ReportError extends CodedError {
  readonly report: Report;

  constructor(failure: CodedError, report: Report) {
    super(failure.code, failure.message, failure);
    this.report = report;
  }
}

/** Writes a new server project. */
export function generate(options: GenerateOptions): Promise<GeneratedProject> {
  return call(options, async (context) => {
    const { generateProject } = await import('./scaffold/generate.ts');
    return generateProject(options, context);
  });
}

/** Deploys a source, proves that it answers, and adds it to agents. Safe to repeat or to race. */
export function register(options: RegisterOptions): Promise<RegisterReport> {
  return call(options, async (context) => {
    const { registerServer } = await import('./install/register.ts');
    const request = {
      ...options,
      env: valuesOf(options.env),
      headers: valuesOf(options.headers),
      timeoutMs: checked(options.timeoutMs, 'timeoutMs'),
      startupTimeoutMs: checked(options.startupTimeoutMs, 'startupTimeoutMs'),
    };
    return succeeded(await registerServer(request, context));
  });
}

/** Takes a server out of agents, and its deployed code off the disk once nothing runs it. */
export function remove(options: NameOptions): Promise<Report> {
  return call(options, async (context) => {
    const { removeServers } = await import('./install/remove.ts');
    return succeeded(await removeServers({ ...options, names: [options.name] }, context));
  });
}

export function enable(options: NameOptions): Promise<Report> {
  return toggle(options, { off: false });
}

/** Switches a server off and keeps its settings. */
export function disable(options: NameOptions): Promise<Report> {
  return toggle(options, { off: true });
}

/** Signs in to a remote server, for every agent. `onPrompt` must show the user its address. */
export function login(options: LoginOptions): Promise<LoginReport> {
  return call(options, async (context) => {
    const request = { ...options, timeoutMs: checked(options.timeoutMs, 'timeoutMs') };
    return succeeded(await (await import('./login/login.ts')).login(request, context));
  });
}

export function logout(options: LogoutOptions): Promise<LogoutReport> {
  return call(options, async (context) =>
    succeeded(await (await import('./login/logout.ts')).logout(options, context)),
  );
}

/** The registered servers, with credentials masked. */
export function list(options: ListOptions = {}): Promise<Listing> {
  return call(options, async ({ host }) => {
    const { listServers } = await import('./install/list.ts');
    return listServers(options, host);
  });
}

/** Finds servers in an MCP registry, by name and description. */
export function search(options: SearchOptions): Promise<SearchResult> {
  return call(options, async (context) => {
    const { searchRegistry } = await import('./sources/registry/search.ts');
    return searchRegistry(options, context);
  });
}

/** Which servers have a newer version, or one that is deprecated or withdrawn. */
export function outdated(options: ListOptions = {}): Promise<OutdatedReport> {
  return call(options, async (context) => {
    const { findOutdated } = await import('./install/outdated.ts');
    return findOutdated(options, context);
  });
}

/** Verifies other versions and moves to them. Without `yes`, its error's report says what would change. */
export function update(options: UpdateOptions = {}): Promise<UpdateReport> {
  return call(options, async (context) => {
    const { updateServers } = await import('./install/update.ts');
    return succeeded(await updateServers(options, context));
  });
}

/** Turns npx and uvx entries into installed packages, at the version and with the data that they have. */
export function pin(options: PinOptions = {}): Promise<RegisterReport> {
  return call(options, async (context) => {
    const { pinServers } = await import('./install/pin.ts');
    return succeeded(await pinServers(options, context));
  });
}

/** Makes the servers of the project's `.mcp.json` work in this user's agents, for that project alone. */
export function setup(options: SetupOptions = {}): Promise<SetupReport> {
  return call(options, async (context) => {
    const { setUpProject } = await import('./setup/setup.ts');
    return succeeded(await setUpProject({ ...options, env: valuesOf(options.env) }, context));
  });
}

/** Whether set-up is needed, and which agents have the server. It starts nothing. */
export function status(options: StatusOptions): Promise<Status> {
  return call(options, async (context) => {
    const { serverStatus } = await import('./install/status.ts');
    const { withScratch } = await import('./system/scratch.ts');
    return withScratch(context, (context) => serverStatus(options, context));
  });
}

/** What was logged of a server that is registered with `log`, the oldest first. */
export function logs(options: LogsOptions): Promise<LogEvent[]> {
  return call(options, async ({ host }) => {
    const { LogReader } = await import('./install/logs.ts');
    return new LogReader(options, host).first();
  });
}

/** Stores a value for `${secret:KEY}`, or rotates it. No agent's file changes. */
export function setSecret(options: SetSecretRequest & CallOptions): Promise<SecretReport> {
  return call(options, async (context) =>
    (await import('./install/secrets.ts')).setSecret(options, context),
  );
}

/** The names of the stored secrets, and who gets each. */
export function listSecrets(options: CallOptions = {}): Promise<ListedSecret[]> {
  return call(options, async ({ host }) =>
    (await import('./install/secrets.ts')).listSecrets(host),
  );
}

/** One that a server uses goes only with `yes`. */
export function removeSecret(options: RemoveSecretRequest & CallOptions): Promise<SecretReport> {
  return call(options, async (context) =>
    (await import('./install/secrets.ts')).removeSecret(options, context),
  );
}

/** A server's tools and what each agent allows, after any limit or approval that is asked for. */
export function tools(options: ToolsOptions): Promise<ToolsReport> {
  return call(options, async (context) => {
    const { manageTools } = await import('./tools/tools.ts');
    return succeeded(await manageTools(options, context));
  });
}

function toggle(options: NameOptions, position: { off: boolean }): Promise<Report> {
  return call(options, async (context) => {
    const { toggleServer } = await import('./install/toggle.ts');
    return succeeded(await toggleServer(options, position, context));
  });
}

async function call<T>(options: CallOptions, work: (context: Context) => Promise<T>): Promise<T> {
  try {
    const { host, signal, onProgress } = options;
    return await work({ host: { ...currentHost(), ...host }, signal, onProgress });
  } catch (error) {
    throw asCodedError(error);
  }
}

function succeeded<T extends Report>(report: T): T {
  if (report.failure) throw new ReportError(report.failure, report);
  return report;
}

function valuesOf(texts: Record<string, string> = {}): Record<string, Value> {
  return Object.fromEntries(
    Object.entries(texts).map(([name, text]) => [name, parseOwnValue(text)]),
  );
}

function checked(milliseconds: number | undefined, option: string): number | undefined {
  return milliseconds === undefined ? undefined : parseDuration(`${milliseconds}ms`, option);
}
