import { mapId } from '../agents/locations.ts';
import type { RuleChange } from '../agents/tool-rules.ts';
import type { Agent, Location } from '../agents/types.ts';
import type { ConfigFile, Edit, Json, JsonObject, KeyPath } from '../config/types.ts';
import type { CodedError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Context } from '../core/host.ts';
import type { Action, Result } from '../core/result.ts';
import type { ServerSpec, ToolFilter } from '../core/server.ts';
import type { AnswerRecord } from '../launcher/answers.ts';
import type { CarriedData } from '../releases/carry.ts';
import type { Deployment, Staged } from '../releases/stage.ts';
import type { TrialCopy } from '../releases/trial.ts';
import type { Package } from '../releases/types.ts';
import type { Moved } from '../state/moved-secrets.ts';
import type { Launched, SourceRecord, StateEdit } from '../state/types.ts';
import type { DeploymentResult } from './report.ts';

/** What a command would do, as a value. A dry run prints it, and `commit` carries it out. */
export interface Plan {
  /** As `undo` names it, such as `register shop`. */
  command: string;
  steps: Step[];
  /** The release to make live, before the entries that run it are written. */
  deploy?: DeployPlan;
  /** Data that goes to the runner's cache of another version, before the entries that name it. */
  toCache?: { carried: CarriedData; exact: Package };
  /** The releases to take away, once the entries that run them are gone. */
  removals?: RemovalPlan[];
  /** What verification recorded for a late start, by the server's fingerprint. */
  answers?: ReadonlyMap<string, AnswerRecord>;
  notes: string[];
  /** Skipping any agent fails the command. With `entries`, only one that was seen to have the entry. */
  isStrict: boolean | 'entries';
}

/** What happens to one server in one agent. */
export interface Step {
  result: Result;
  /** Absent where the agent has no file for the scope. */
  location?: Location;
  /** The file that `edits` are for, if it is not the location's. */
  file?: ConfigFile;
  edits?: Edit[];
  /** Changes these rules in the file, whatever else it holds by then. */
  rules?: RuleChange;
  /** Steps for the rules that must be in place first. If one fails, so does this. */
  before?: Step[];
  /** A filter that the server comes with, and the one that its entry has now. */
  limit?: { filter: ToolFilter; present?: ToolFilter; forAll?: ToolFilter };
  /** What the file held when this was planned. The commit checks it under the file's lock. */
  expects?: { path: KeyPath; value?: Json }[];
  /** The entry that `edits` remove is kept in our state. */
  parks?: boolean;
  state?: StateEdit[];
  /** The step goes ahead only if the user agrees. */
  conflict?: Conflict;
  /** It runs before the release changes, or after the main step with this `entryKey` has succeeded. */
  phase?: 'before-release' | { after: string };
  /** It tidies up for another step, and is not reported. */
  quiet?: boolean;
  notes?: string[];
  /** The edits hold a credential, so the file becomes its owner's alone. */
  isPrivate?: boolean;
  /** What the entry wrote out, and now takes from a secret. */
  moved?: Moved[];
  /** What the user has just typed, for a diff to show or to hide. */
  typed?: { spec: ServerSpec; declared?: string[] };
  /** The entry to verify, and whether it updates one that the agent already runs. */
  trial?: {
    entry: JsonObject;
    launched?: Launched;
    /** The server as it will be written, whose credentials it may print. */
    written: ServerSpec;
    isUpdate: boolean;
    startupTimeoutMs?: number;
  };
}

export interface Conflict {
  /** Why the step is skipped without an answer. Its message is put to the user. */
  error: CodedError;
  question: string;
}

export interface DeployPlan {
  name: string;
  deployment: Deployment;
  /** Copied into the folder before any entry runs it. */
  carried?: CarriedData;
  /** The folder already holds what the source would build. */
  isUpToDate: boolean;
  /** Its tools, if it is up to date and has been verified. */
  tools?: string[];
}

/** A release that is built, and tried if it is to be. */
export interface ReadyRelease {
  staged: Staged;
  copy?: TrialCopy;
}

export interface RemovalPlan {
  folder: string;
  /** The `entryKey` of each entry that runs it. It stays if any of them does. */
  after: string[];
}

export function deploymentResult(
  { name, deployment: { folder, recipe } }: DeployPlan,
  action: DeploymentResult['action'],
  version = recipe.version,
): DeploymentResult {
  return {
    name,
    folder,
    action,
    ...(recipe.package && { package: { name: recipe.package.name, version } }),
  };
}

export function entryKey({ location, name }: { location: Location; name: string }): string {
  return `${mapId(location)} ${name}`;
}

export function keyOfStep({ location, result }: Step): string | undefined {
  return location && entryKey({ location, name: result.name });
}

/** `agent` is who the step is for, where that agent only reads the location's file. */
export function stepAt(
  { location, name, agent = location.agent }: { location: Location; name: string; agent?: Agent },
  action: Action,
  rest: Omit<Step, 'result' | 'location'> = {},
): Step {
  const file = (rest.file ?? location.file).path;
  return {
    result: { name, agent: agent.id, scope: location.scope, file, action },
    location,
    ...rest,
  };
}

export function skipped({ result, location, phase, quiet }: Step, reason: CodedError): Step {
  const { timeoutMs, ...rest } = result;
  return { result: { ...rest, action: 'skipped', reason }, location, phase, quiet };
}

/** A step of the command's own, as opposed to clean-up, that nothing has stopped. */
export function isGoingAhead({ result, phase, quiet }: Step): boolean {
  return !result.reason && !phase && !quiet;
}

/** Why some agent does not get the server, if one does not. */
export function firstRefusal({ steps }: Plan): CodedError | undefined {
  return steps.find(({ result, phase }) => result.reason && !phase)?.result.reason;
}

export function withSkips(plan: Plan, reasonFor: (step: Step) => CodedError | undefined): Plan {
  const steps = plan.steps.map((step) => {
    const reason = step.result.reason ? undefined : reasonFor(step);
    return reason ? skipped(step, reason) : step;
  });
  // Nothing is deployed, or cleared away for it, if no agent takes the server.
  if (!plan.deploy || steps.some(isGoingAhead)) return { ...plan, steps };
  return { ...plan, steps: steps.filter(({ phase }) => !phase), deploy: undefined };
}

/** Asks once for each name and question. Without a yes, or anyone to ask, the steps are skipped. */
export async function confirm(plan: Plan, ask?: Context['confirm']): Promise<Plan> {
  const open = plan.steps.filter(({ conflict, result }) => conflict && !result.reason);
  const agreed = new Set<Step>();
  for (const group of groupBy(open, ({ result, conflict }) => result.name + conflict?.question)) {
    const facts = new Set(group.map(({ conflict }) => conflict?.error.message));
    const question = [...facts, group[0].conflict?.question].join('\n');
    if (await ask?.(question)) for (const step of group) agreed.add(step);
  }
  return withSkips(plan, (step) => (agreed.has(step) ? undefined : step.conflict?.error));
}

/** The plan with more facts about its servers' sources, which staging or verifying brought to light. */
export function withSource(plan: Plan, factsOf: (name: string) => Partial<SourceRecord>): Plan {
  const updated = (edit: StateEdit): StateEdit =>
    edit.part === 'source'
      ? { ...edit, value: { ...(edit.value as SourceRecord), ...factsOf(edit.name) } }
      : edit;
  return {
    ...plan,
    steps: plan.steps.map((step) => ({ ...step, state: step.state?.map(updated) })),
  };
}
