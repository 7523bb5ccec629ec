import { groupBy } from '../../core/group-by.ts';
import type { Variable } from '../../core/project.ts';
import { counted, listOf } from '../../core/text.ts';
import type { Api } from './api.ts';
import type { Operation } from './operations.ts';
import type { ToolPlan } from './tool.ts';

export function writesNote(withheld: Operation[]): string[] {
  if (withheld.length === 0) return [];
  const shown = listOf(withheld.map(({ label }) => label));
  return [
    `Left out ${counted(withheld.length, 'operation')} that can change data (${shown}). To import them, add --allow-writes.`,
  ];
}

/** One line for each kind of difference, naming the tools that have it. */
export function differenceNotes(tools: ToolPlan[]): string[] {
  const differences = tools.flatMap(({ name, notes }) => notes.map((note) => ({ name, note })));
  return groupBy(differences, ({ note }) => note).map(
    (alike) => `In ${alike.map(({ name }) => name).join(', ')}: ${alike[0].note}.`,
  );
}

export function variableNotes(api: Api, variables: Record<string, Variable>): string[] {
  const secrets = Object.keys(variables).filter((name) => variables[name]?.secret);
  return [
    api.baseUrl
      ? `Requests go to ${api.baseUrl}, unless ${api.baseUrlVariable} is set.`
      : `The description names no server: set ${api.baseUrlVariable}, or import with --base-url.`,
    ...(secrets.length > 0 ? [`Credentials come from ${secrets.join(', ')}.`] : []),
  ];
}
