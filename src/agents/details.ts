import { formatDuration } from '../core/duration.ts';
import type { Host } from '../core/host.ts';
import { supportOf } from './describe.ts';
import { foldersOf } from './folders.ts';
import { projectRoot } from './project-root.ts';
import { exactForm, type RuleKind } from './rule-forms.ts';
import type { Agent, TimeoutField } from './types.ts';

/** The kinds of text that one agent or another would expand or run. */
const EXPANDABLE = [
  `$NAME`,
  `\${NAME}`,
  `\${...}`,
  `\${{...}}`,
  '{env:NAME}',
  '{file:PATH}',
  '!COMMAND',
  '`',
  '\\\\',
  '$',
];

/** How an agent's settings are written, by subject, leaving out what it lacks. */
export function detailsOf(
  agent: Agent,
  host: Host,
  showPath: (path: string) => string,
): [subject: string, text: string][] {
  const { dialect, syntax } = agent;
  const { references, offSwitch, otherFields } = supportOf(agent);
  const [folders, root] = [foldersOf(host), projectRoot(host)];
  const setting = (path: string[], file?: string): string =>
    [path.join('.'), file && showPath(file)].filter(Boolean).join(' in ');
  const rule = (kind: RuleKind): string | undefined => {
    const form = exactForm(agent.toolRules?.[kind], 'user');
    const file = form?.files?.user;
    if (!form) return undefined;
    if (!file) return `the entry's ${setting(form.path)}`;
    const path = file === 'config' ? agent.userFiles(folders)[0] : file(folders, root, root);
    return setting(form.path, path);
  };
  const field = (name?: string): string | undefined =>
    name && `the entry's ${setting([dialect.tools?.in ?? [], name].flat())}`;
  const otherSwitches = agent.alsoOff?.(folders, root) ?? [];
  const expanded = EXPANDABLE.filter((sample) =>
    [syntax?.pattern, syntax?.special].some((pattern) => pattern && sample.search(pattern) >= 0),
  );

  const details: Record<string, (string | null | undefined)[] | undefined> = {
    Aliases: agent.aliases,
    'Files moved by': agent.movedBy,
    'Also reads': agent.alsoReads?.map(([id, scope]) => `${id}'s ${scope} file`),
    'Call timeout': [timeoutText(agent.timeout)],
    'Start-up timeout': [timeoutText(agent.startupTimeout) ?? startupLimitText(agent)],
    References: references,
    'Refused as plain text': [
      expanded.join(' '),
      expanded.length > 0 && syntax?.places ? `in ${syntax.places.join(' or ')}` : undefined,
    ],
    'A referenced value': [syntax?.fragile && `is checked, as ${syntax.fragile.effect}`],
    'Drops variables': dialect.droppedVariables,
    'Off switch': [offSwitch, ...otherSwitches.map(({ path, file }) => setting(path, file))],
    'Other fields': otherFields,
    'tools --only': [field(dialect.tools?.allow) ?? 'the launcher'],
    'tools --deny': [field(dialect.tools?.deny) ?? rule('deny') ?? 'the launcher'],
    'tools --approve': [rule('approve') ?? 'not supported'],
    Note: [syntax?.caveat && `${agent.name} ${syntax.caveat}`],
  };
  return Object.entries(details).flatMap(([subject, parts = []]) => {
    const text = [...new Set(parts)].filter(Boolean).join(', ');
    return text ? [[subject, text]] : [];
  });
}

function timeoutText(timeout: TimeoutField | undefined): string | undefined {
  if (!timeout) return undefined;
  const { field, unit, defaultMs, remoteDefaultMs, minMs, maxMs } = timeout;
  const bounds = [
    defaultMs && `default ${formatDuration(defaultMs)}`,
    remoteDefaultMs && `${formatDuration(remoteDefaultMs)} for a URL`,
    minMs && `at least ${formatDuration(minMs)}`,
    maxMs && `at most ${formatDuration(maxMs)}`,
  ];
  return [`${field} (${unit})`, ...bounds].filter(Boolean).join(', ');
}

function startupLimitText({ startupLimit, startupAdvice }: Agent): string | undefined {
  if (!startupLimit) return startupAdvice;
  const { defaultMs, variable } = startupLimit;
  return `${variable ? `${variable} (ms)` : 'its call timeout'}, default ${formatDuration(defaultMs)}`;
}
