import { groupBy } from '../../core/group-by.ts';
import type { Variable } from '../../core/project.ts';
import { counted, listOf } from '../../core/text.ts';
import type { Api } from './api.ts';
import type { Listed } from './budget.ts';
import { type Earlier, toolPath } from './earlier.ts';
import type { Layout } from './layout.ts';
import type { Operation } from './operations.ts';
import type { ToolPlan } from './tool.ts';

const HAVE_IT_BACK = 'To have it back, import it with --allow-writes, or name it with --reads.';

export function costNotes(layout: Layout, search: Listed[], tokens: number): string[] {
  const { tools, trimmed, untrimmedTokens, reason } = layout;
  const names = search.map(({ name }) => name).join(', ');
  return [
    reason && `${reason}. To list some as tools of their own, add --layout tools with --include.`,
    search.length > 0 && `Agents reach the operations through ${names}.`,
    `Cost in an agent's context: about ${counted(tokens, 'token')} for ${counted(tools.length + search.length, 'tool')}.`,
    trimmed.length > 0 &&
      `Untrimmed, the listed tools would cost ${counted(untrimmedTokens, 'token')}, so ${listOf(trimmed)} have shorter descriptions, and may leave deep fields to the API. To trim less, raise --max-tokens.`,
  ].filter((note): note is string => Boolean(note));
}

export function writesNotes(withheld: Operation[]): string[] {
  if (withheld.length === 0) return [];
  const labels = (some: Operation[], most?: number): string =>
    listOf(
      some.map(({ label }) => label),
      most,
    );
  const gets = withheld.filter(({ method }) => method === 'GET');
  return [
    `Left out ${counted(withheld.length, 'operation')} that can change data (${labels(withheld)}). To import them, add --allow-writes.`,
    ...(gets.length > 0
      ? [
          `By their words, these change data in spite of their method: ${labels(gets, 30)}. If one only reads, name it with --reads.`,
        ]
      : []),
  ];
}

interface Aftermath {
  earlier: Earlier;
  operations: Operation[];
  withdrawn: Operation[];
  searched: Operation[];
  excluded: Set<Operation>;
  /** The files that the user edited. */
  kept: string[];
}

/** What became of the files of earlier imports. */
export function earlierNotes({
  earlier,
  operations,
  withdrawn,
  searched,
  excluded,
  kept,
}: Aftermath): string[] {
  const byLabel = new Map(operations.map((one) => [one.label, one]));
  const aboutTools = [...earlier.listed].flatMap(([label, { name }]) => {
    const [operation, path] = [byLabel.get(label), toolPath(name)];
    if (!operation) return `${label} is no longer described. Delete ${path} if it is gone.`;
    if (withdrawn.includes(operation)) {
      return kept.includes(path)
        ? `${label} can change data, but ${path} says that it is read-only. Correct or delete it.`
        : `${label} can change data, so ${name} is no longer a tool. ${HAVE_IT_BACK}`;
    }
    return excluded.has(operation)
      ? `${label} is still a tool from an earlier import. Delete ${path} to exclude it.`
      : [];
  });
  const dropped = operations.filter(
    (one) => earlier.searched?.get(one.label) && !one.isReading && !searched.includes(one),
  );
  return [
    ...dropped.map(
      ({ label }) => `${label} can change data, so it can no longer be called. ${HAVE_IT_BACK}`,
    ),
    ...kept.map((path) => `Kept ${path}, as you edited it. Delete it to import it afresh.`),
    ...aboutTools,
  ];
}

/** One line for each kind of difference, naming the tools that have it. */
export function differenceNotes(tools: ToolPlan[]): string[] {
  const differences = tools.flatMap(({ name, notes }) => notes.map((note) => ({ name, note })));
  return groupBy(differences, ({ note }) => note).map(
    (alike) =>
      `In ${listOf(
        alike.map(({ name }) => name),
        10,
      )}: ${alike[0].note}.`,
  );
}

export function variableNotes(
  api: Api,
  variables: Record<string, Variable>,
  tools: ToolPlan[],
): string[] {
  const suffices = (variable: string): boolean =>
    tools.every(
      ({ security }) =>
        security.length === 0 ||
        security.some((keys) =>
          keys.every((key) => api.credentials.get(key)?.variable === variable),
        ),
    );
  const secrets = Object.keys(variables).filter((name) => variables[name]?.secret);
  const [named, choice] = [secrets.join(', '), secrets.length > 1 && secrets.every(suffices)];
  return [
    api.baseUrl
      ? `Requests go to ${api.baseUrl}, unless ${api.baseUrlVariable} is set.`
      : `The description names no server: set ${api.baseUrlVariable}, or import with --base-url.`,
    ...(secrets.length > 0
      ? [`Credentials come from ${choice ? `any one of ${named}` : named}.`]
      : []),
  ];
}
