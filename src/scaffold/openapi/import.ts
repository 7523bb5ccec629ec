import { CodedError, usageError } from '../../core/errors.ts';
import { hasFeature, type Variable } from '../../core/project.ts';
import { counted } from '../../core/text.ts';
import type { AddonOutput, AddonTarget } from '../addon.ts';
import { type Api, apiNameOf, readApi, titleOf } from './api.ts';
import { tokensOf } from './budget.ts';
import { type Description, Unsupported } from './description.ts';
import { readEarlier, toolPath } from './earlier.ts';
import { type LayoutOptions, layOut, limitIn } from './layout.ts';
import { type Imported, LEDGER_FILE, type Ledger, ledgerSource, readLedger } from './ledger.ts';
import { namesFor } from './names.ts';
import { costNotes, differenceNotes, earlierNotes, variableNotes, writesNotes } from './notes.ts';
import { listOperations, nameOperations, type Operation, type Remark } from './operations.ts';
import {
  LONGEST_SEARCHED_NAME,
  loaderSource,
  MOST_SEARCHED_NODES,
  operationsPath,
  operationsSource,
  searchTools,
} from './search.ts';
import { markReads, type Selection, selectOperations } from './select.ts';
import { apiSource, testSource, toolSource, WITHDRAWN } from './sources.ts';
import { planTool, type ToolPlan } from './tool.ts';
import { Writer } from './writer.ts';

export interface ImportOptions extends Selection, LayoutOptions {
  baseUrl?: string;
  apiName?: string;
}

/** The files, variables and notes of an import. It adds to what earlier ones wrote. */
export function importApi(
  description: Description,
  options: ImportOptions,
  target: AddonTarget,
): AddonOutput & { tokens: number } {
  const ledger = readLedger(target);
  const name = apiNameOf(description, options.apiName);
  const title = titleOf(description);
  const before = ledger.get(name) ?? { title, tools: {}, digests: {} };
  if (before.title !== title && options.apiName === undefined) throw nameTaken(name, before);
  if (options.refresh && !ledger.has(name)) throw nothingToRefresh(name, ledger);
  const baseUrl = options.baseUrl ?? before.baseUrl;
  const limit = limitIn(options) ?? before.maxTokens;
  const api = readApi(description, name, baseUrl);

  const { operations: described, skipped } = listOperations(description);
  const { operations, reads } = markReads(described, options.reads, before.reads);
  const selected = selectOperations(operations, options);
  const earlier = readEarlier(name, before, target);
  // What came in as a read does not stay on as a write that nobody allowed.
  const stays = ({ isReading }: Operation, wasReading: boolean | undefined): boolean =>
    wasReading !== undefined && (isReading || !wasReading || Boolean(options.allowWrites));
  const listed = operations.filter((one) => stays(one, earlier.listed.get(one.label)?.readOnly));
  const searched = operations.filter(
    (one) => stays(one, earlier.searched?.get(one.label)) && !selected.excluded.has(one),
  );
  const withdrawn = operations.filter(
    (one) => earlier.listed.has(one.label) && !listed.includes(one),
  );

  const names = namesFor(operations, name, before, ledger, target);
  const refusals = new Map<string, Remark>();
  const plan = (wanted: Operation[], named: Map<Operation, string>, nodes?: number): ToolPlan[] => {
    const isWanted = new Set(wanted);
    return [...named].flatMap(([operation, toolName]) => {
      try {
        return isWanted.has(operation)
          ? planTool(description, api, operation, toolName, nodes)
          : [];
      } catch (error) {
        if (!(error instanceof Unsupported)) throw error;
        refusals.set(operation.label, { subject: operation.label, reason: error.message });
        return [];
      }
    });
  };
  const request = { chosen: selected.chosen, listed, searched, earlier, limit };
  const layout = layOut({ ...request, plan: (some) => plan(some, names.listed) }, options);
  const { tools } = layout;
  const searchedNames = nameOperations(operations, LONGEST_SEARCHED_NAME, []);
  const found = plan(layout.searched, searchedNames, MOST_SEARCHED_NODES);
  skipped.push(...refusals.values());
  if (tools.length + found.length + withdrawn.length === 0) throw nothingUsable(skipped);

  const engine = hasFeature(target, 'sdk') ? 'sdk' : 'raw';
  const hasSearch = found.length > 0 || earlier.searched !== undefined;
  const search = hasSearch ? searchTools(api, found, names.search, engine) : [];
  const writer = new Writer(target, before.digests);
  writer.add(`src/apis/${name}.ts`, apiSource(api));
  const written = tools.filter((tool) =>
    writer.add(toolPath(tool.name), toolSource(tool, api, engine)),
  );
  if (hasSearch) {
    writer.add(operationsPath(name), operationsSource(found));
    writer.add(`src/apis/${name}.operations.ts`, loaderSource(name));
  }
  for (const tool of search) writer.add(toolPath(tool.name), tool.source);
  for (const one of withdrawn) writer.add(toolPath(String(names.listed.get(one))), WITHDRAWN);
  writer.add(`test/apis/${name}.test.ts`, testSource(api, written, search.at(-1)?.name, found));
  ledger.set(name, {
    title,
    baseUrl,
    maxTokens: limit,
    reads: reads.length > 0 ? reads : undefined,
    tools: {
      ...before.tools,
      ...Object.fromEntries(tools.map((it) => [it.operation.label, it.name])),
    },
    searchTools: hasSearch ? names.search : before.searchTools,
    digests: writer.digests,
  });

  const tokens = layout.tokens + (hasSearch ? tokensOf(search) : 0);
  const variables = variablesOf(api, [...tools, ...found]);
  const present = new Set([...tools, ...found].map(({ operation }) => operation));
  const count = new Set([...written, ...found].map(({ operation }) => operation)).size;
  return {
    files: [
      ...writer.files,
      { path: LEDGER_FILE, content: ledgerSource(ledger), ifExists: 'replace' },
    ],
    variables,
    tokens,
    notes: [
      `Imported ${counted(count, 'operation')} of ${api.title}.`,
      ...costNotes(layout, search, tokens),
      ...writesNotes(selected.withheld.filter((one) => !present.has(one))),
      ...skipped.map(({ subject, reason }) => `Skipped ${subject}: ${reason}.`),
      ...differenceNotes([...written, ...found]),
      ...earlierNotes({
        earlier,
        operations,
        withdrawn,
        searched: layout.searched,
        excluded: selected.excluded,
        kept: writer.kept,
      }),
      ...variableNotes(api, variables, [...tools, ...found]),
    ],
  };
}

function variablesOf(api: Api, tools: ToolPlan[]): Record<string, Variable> {
  const used = new Set(tools.flatMap(({ security }) => security.flat()));
  const credentials = [...api.credentials].filter(([key]) => used.has(key));
  const kinds: Record<string, string> = { bearer: 'A bearer token', basic: 'user:password' };
  return Object.fromEntries([
    [api.baseUrlVariable, { description: `The address of the ${api.name} API` }],
    ...credentials.map(([, { type, variable }]) => [
      variable,
      { description: `${kinds[type] ?? 'A key'} for the ${api.name} API`, secret: true },
    ]),
  ]);
}

/** Taking over the module of another API would send its tools, and its credentials, elsewhere. */
function nameTaken(name: string, { title }: Imported): CodedError {
  return usageError(
    'api-name-taken',
    `The name ${name} belongs to an API imported under another title: ${title}.`,
    `Add --api-name ${name} if this is the same API, or --api-name with a new name if it is not.`,
  );
}

function nothingUsable(skipped: Remark[]): CodedError {
  const reasons = skipped.slice(-20).map(({ subject, reason }) => `\n  ${subject}: ${reason}`);
  return new CodedError(
    'openapi-empty',
    `No selected operation can be a tool.${reasons.join('')}`,
    {
      hint: 'Select other operations. If the description refers to other files, bundle them into one first.',
    },
  );
}

function nothingToRefresh(name: string, ledger: Ledger): CodedError {
  return usageError(
    'openapi-not-imported',
    `This project has no API named ${name} to refresh.`,
    ledger.size > 0
      ? `Add --api-name with one of: ${[...ledger.keys()].join(', ')}.`
      : 'Leave --refresh out.',
  );
}
