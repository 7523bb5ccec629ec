import { CodedError, usageError } from '../../core/errors.ts';
import { hasFeature, type Variable } from '../../core/project.ts';
import { counted } from '../../core/text.ts';
import type { AddonOutput, AddonTarget, ComputedFile } from '../addon.ts';
import { type Api, apiNameOf, readApi, titleOf } from './api.ts';
import { type Description, Unsupported } from './description.ts';
import {
  digestOf,
  type Imported,
  LEDGER_FILE,
  type Ledger,
  ledgerSource,
  readLedger,
} from './ledger.ts';
import { differenceNotes, variableNotes, writesNote } from './notes.ts';
import { listOperations, nameOperations, type Operation, type Remark } from './operations.ts';
import { type Selection, selectOperations } from './select.ts';
import { apiSource, testSource, toolSource } from './sources.ts';
import { planTool, type ToolPlan } from './tool.ts';

/** The sample tools, and those of the other add-ons. */
const RESERVED_NAMES = [
  'calculator',
  'timestamp',
  'fetch_url',
  'list_available_clis',
  'run_command',
];
const LONGEST_NAME = 64;
const SHORTEST_LIMIT = 24;

export interface ImportOptions extends Selection {
  baseUrl?: string;
  apiName?: string;
}

/** The files, variables and notes of an import. It adds to the tools that earlier ones wrote. */
export function importApi(
  description: Description,
  options: ImportOptions,
  target: AddonTarget,
): AddonOutput {
  const ledger = readLedger(target);
  const name = apiNameOf(description, options.apiName);
  const title = titleOf(description);
  const before = ledger.get(name) ?? { title, tools: {}, digests: {} };
  if (before.title !== title && options.apiName === undefined) throw nameTaken(name, before);
  const baseUrl = options.baseUrl ?? before.baseUrl;
  const api = readApi(description, name, baseUrl);

  const { operations, skipped } = listOperations(description);
  const { chosen, withheld, excluded } = selectOperations(operations, options);
  const earlier = new Map(
    Object.entries(before.tools).filter(([, tool]) => target.read(toolPath(tool)) !== undefined),
  );
  const wanted = new Set(chosen);
  const tools: ToolPlan[] = [];
  for (const [operation, toolName] of namesFor(operations, before, ledger, target)) {
    if (!wanted.has(operation) && !earlier.has(operation.label)) continue;
    try {
      tools.push(planTool(description, api, operation, toolName));
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      skipped.push({ subject: operation.label, reason: error.message });
    }
  }
  if (tools.length === 0) throw nothingUsable(skipped);

  const engine = hasFeature(target, 'sdk') ? 'sdk' : 'raw';
  const writer = new Writer(target, before.digests);
  writer.add(`src/apis/${name}.ts`, apiSource(api));
  const written = tools.filter((tool) =>
    writer.add(toolPath(tool.name), toolSource(tool, api, engine)),
  );
  writer.add(`test/apis/${name}.test.ts`, testSource(api, written));
  const names = Object.fromEntries(tools.map((tool) => [tool.operation.label, tool.name]));
  ledger.set(name, {
    title,
    baseUrl,
    tools: { ...before.tools, ...names },
    digests: writer.digests,
  });

  const labels = new Set(operations.map(({ label }) => label));
  const gone = [...earlier].filter(([label]) => !labels.has(label));
  const variables = variablesOf(api, tools);
  return {
    files: [
      ...writer.files,
      { path: LEDGER_FILE, content: ledgerSource(ledger), ifExists: 'replace' },
    ],
    variables,
    notes: [
      `Imported ${counted(written.length, 'operation')} of ${api.title}.`,
      ...writesNote(withheld.filter(({ label }) => !earlier.has(label))),
      ...skipped.map(({ subject, reason }) => `Skipped ${subject}: ${reason}.`),
      ...differenceNotes(written),
      ...writer.kept.map(
        (path) => `Kept ${path}, as you edited it. Delete it to import it afresh.`,
      ),
      ...gone.map(
        ([label, tool]) =>
          `${label} is no longer described. Delete ${toolPath(tool)} if it is gone.`,
      ),
      ...tools
        .filter(({ operation }) => excluded.has(operation))
        .map(
          (tool) =>
            `${tool.operation.label} is still a tool from an earlier import. Delete ${toolPath(tool.name)} to exclude it.`,
        ),
      ...variableNotes(api, variables),
    ],
  };
}

function toolPath(name: string): string {
  return `src/tools/${name}.ts`;
}

/** A tool keeps the name that it was first given, however the description changes. */
function namesFor(
  operations: Operation[],
  before: Imported,
  ledger: Ledger,
  target: AddonTarget,
): [Operation, string][] {
  // Agents send mcp__SERVER__TOOL, and that is what must fit.
  const limit = Math.max(SHORTEST_LIMIT, LONGEST_NAME - `mcp__${target.name}__`.length);
  const taken = [...ledger.values()].flatMap(({ tools }) => Object.values(tools));
  const unnamed = operations.filter(({ label }) => !Object.hasOwn(before.tools, label));
  const fresh = nameOperations(unnamed, limit, [...RESERVED_NAMES, ...taken]);
  return operations.map((one) => [one, fresh.get(one) ?? String(before.tools[one.label])]);
}

/** Collects the files that are absent, or still as an earlier import left them. */
class Writer {
  readonly files: ComputedFile[] = [];
  readonly kept: string[] = [];
  readonly digests: Record<string, string>;
  readonly #target: AddonTarget;

  constructor(target: AddonTarget, digests: Record<string, string>) {
    this.#target = target;
    this.digests = { ...digests };
  }

  add(path: string, content: string): boolean {
    const present = this.#target.read(path);
    const digest = digestOf(content);
    if (present !== undefined && ![digest, this.digests[path]].includes(digestOf(present))) {
      this.kept.push(path);
      return false;
    }
    this.files.push({ path, content, ifExists: 'replace' });
    this.digests[path] = digest;
    return true;
  }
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
