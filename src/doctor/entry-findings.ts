import { switchIn } from '../agents/entries.ts';
import type { AgentLaunch } from '../agents/launch.ts';
import { entryProblems, fileProblem } from '../agents/problems.ts';
import { mayBeCommitted } from '../agents/project-file.ts';
import { expandsAt } from '../agents/syntax.ts';
import type { Location } from '../agents/types.ts';
import type { Host } from '../core/host.ts';
import { settingsOf } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import type { Value } from '../core/values.ts';
import { unlessPlain } from '../install/credentials.ts';
import type { Inventory, Registered } from '../install/inventory.ts';
import {
  errorFinding,
  type Finding,
  isError,
  quotedList,
  warningFinding,
} from '../probe/findings.ts';
import { agentSchemaFindings } from '../probe/rules/agent-schemas.ts';
import { nameFindings } from '../probe/rules/names.ts';
import type { Verification } from '../probe/verify.ts';
import { secretsOf } from '../secrets/detect.ts';
import { holdsPlaceholder } from '../secrets/shapes.ts';
import type { Installations } from '../state/installations.ts';
import { describeEntry } from './consent.ts';
import { staticFindings } from './entry-rules.ts';
import { deadPaths, missingBeforeStart } from './paths.ts';
import { foreignReferences, unboundSecrets, unsetFinding } from './references.ts';
import { shellOnlyVariables } from './shell-variables.ts';
import type { FixableFinding } from './types.ts';
import { unpinnedFindings } from './unpinned.ts';

const NOT_FOUND = /Cannot find module|No such file/;

export type Status =
  | Verification['status']
  | 'rejected'
  | 'disabled'
  | 'shadowed'
  | 'untrusted'
  | 'folder-untrusted'
  | 'not-probed';

/** One entry as one agent sees it. */
export interface CheckedEntry extends Registered {
  start?: AgentLaunch;
  /** Set if the launcher could not start it. */
  obstacle?: Finding;
  status: Status;
  verification?: Verification;
  /** Set if its agent does not trust the working folder. */
  distrust?: Finding;
  /** Set if it starts later than its agent waits. */
  slowness?: Finding;
  /** How it duplicates other entries. */
  repeats?: Finding[];
}

export function fileFindings({ maps, unreadable }: Inventory): [Location, Finding][] {
  const refused = maps.flatMap(({ location, view }): [Location, Finding][] => {
    const problem = fileProblem(location.agent, view);
    const hint = 'Take that out of the file: until then none of its servers load.';
    return problem ? [[location, errorFinding('file-rejected', problem, hint)]] : [];
  });
  return [
    ...unreadable.map(({ location, error }): [Location, Finding] => [
      location,
      errorFinding('file-rejected', error.message, error.hint),
    ]),
    ...refused,
  ];
}

export function findingsOf(
  checked: CheckedEntry,
  sameName: Registered[],
  host: Host,
  installations: Installations,
): FixableFinding[] {
  const { status, location, entry, start, verification } = checked;
  if (status === 'disabled') return credentialFindings(checked, host, installations);
  const stdio = start?.launch.transport === 'stdio' ? start.launch : undefined;
  const hasFailed = verification?.status === 'failed' || status === 'untrusted';
  const isUntried = !verification && status !== 'shadowed' && start?.unresolved.length === 0;
  const dead = [
    ...(stdio && hasFailed ? deadPaths(stdio) : []),
    ...(stdio && isUntried ? missingBeforeStart(stdio, host) : []),
  ];
  // A missing file says more than the runtime's complaint about it.
  const isExplained = ({ rule, evidence }: Finding): boolean =>
    rule === 'start-failed' && dead.some(isError) && (!evidence || NOT_FOUND.test(`${evidence}`));
  return [
    ...credentialFindings(checked, host, installations),
    ...placeholderFindings(checked),
    ...(status === 'shadowed' ? [] : referenceFindings(checked, host)),
    ...[
      checked.obstacle ?? [],
      checked.slowness ?? [],
      checked.distrust ?? [],
      checked.repeats ?? [],
    ].flat(),
    ...dead,
    ...probeFindings(checked).filter((one) => !isExplained(one)),
    ...staticFindings(location.agent, entry, switchIn(location)),
    ...(status === 'shadowed' ? [] : unpinnedFindings(checked)),
    ...shadowFindings(checked, sameName),
  ];
}

function placeholderFindings({ spec }: CheckedEntry): Finding[] {
  if (!spec) return [];
  const unfilled = (value: Value): boolean => typeof value === 'string' && holdsPlaceholder(value);
  const places = [
    ...Object.entries(settingsOf(spec)).flatMap(([name, value]) => (unfilled(value) ? [name] : [])),
    ...((spec.transport === 'stdio'
      ? spec.args.some(unfilled) && ['an argument']
      : unfilled(spec.url) && ['the URL']) || []),
  ];
  const hint = 'Register it again with the real value, or with a reference (-e NAME).';
  return places.length > 0
    ? [
        warningFinding(
          'placeholder',
          `A placeholder was never filled in, in ${listOf(places)}.`,
          hint,
        ),
      ]
    : [];
}

function credentialFindings(
  checked: CheckedEntry,
  host: Host,
  installations: Installations,
): Finding[] {
  const { location, spec, state } = checked;
  const isInFile = spec && state !== 'parked' && mayBeCommitted(location, host);
  const secrets = isInFile ? unlessPlain(secretsOf(spec), checked, installations) : [];
  if (secrets.length === 0) return [];
  const places = quotedList([...new Set(secrets.map(({ name, place }) => name || place))]);
  const message = `A credential is written out in a project file, in ${places}.`;
  const hint =
    'Register it again with a reference (-e NAME), and replace the credential if the file was ever shared.';
  return [errorFinding('secret-in-project', message, hint)];
}

function referenceFindings({ location, spec, start }: CheckedEntry, host: Host): Finding[] {
  const { unset = [], unresolved = [], launch } = start ?? {};
  // A variable that is only passed on by name is simply absent, which a server may not mind.
  const isOptional = launch?.transport === 'stdio' && !expandsAt(location, 'env');
  const findings = unset.map(unsetFinding);
  const hint = 'Try it with mcp-install check NAME, giving the value with -e or -H.';
  return [
    ...findings.map((one): Finding => (isOptional ? { ...one, severity: 'warning' } : one)),
    ...(spec && unresolved.length === 0 ? foreignReferences(location, spec) : []),
    ...(spec ? unboundSecrets(spec) : []),
    ...(spec ? shellOnlyVariables(location.agent, spec, host) : []),
    ...unresolved.map((text) =>
      warningFinding('not-probed', `Only ${location.agent.name} can fill in ${text}.`, hint),
    ),
  ];
}

function probeFindings({ name, location, spec, status, verification }: CheckedEntry): Finding[] {
  if (status === 'untrusted' && spec) {
    const message =
      'It comes from a project file and you did not register it, so it was not tried.';
    const details = describeEntry({ name, location, spec }).slice(1);
    const evidence = details.map((line) => line.trim());
    return [
      warningFinding(
        'untrusted',
        message,
        'Read the entry, then pass --trust to allow it.',
        evidence,
      ),
    ];
  }
  const { findings = [], tools = [] } = verification ?? {};
  const refused = agentSchemaFindings(tools).filter(({ breaks }) =>
    breaks?.includes(location.agent.id),
  );
  // One probe serves every name that a server is registered under, and the name is the prefix.
  return [
    ...findings.filter(({ rule }) => rule !== 'tool-name'),
    ...nameFindings(tools, name),
    ...refused,
  ];
}

function shadowFindings(
  { name, location, entry, shadowedBy }: CheckedEntry,
  all: Registered[],
): Finding[] {
  if (!shadowedBy) return [];
  const { agent, scope } = location;
  const winner = `the ${shadowedBy.scope} entry in ${shadowedBy.file.path}`;
  const hint = `Remove one of the two, as with mcp-install remove ${name} -a ${agent.id} -s ${scope}`;
  if (!agent.mergesScopes)
    return [warningFinding('shadowed', `${agent.name} uses ${winner} instead.`, hint)];
  const merged = { ...entry, ...all.find((other) => other.location === shadowedBy)?.entry };
  const clash = entryProblems(agent, merged).find(({ kind }) => kind === 'rejected');
  const message = `${agent.name} merges it with ${winner}.`;
  return clash
    ? [errorFinding('entry-rejected', `${message} ${clash.message}`, hint)]
    : [warningFinding('shadowed', message, hint)];
}
