import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { CodedError, usageError } from '../../core/errors.ts';
import { counted } from '../../core/text.ts';
import { forInstaller } from '../../doctor/audience.ts';
import { unsetFinding } from '../../doctor/references.ts';
import { withTarget } from '../../doctor/target.ts';
import { parseArguments } from '../../probe/arguments.ts';
import { type CheckReport, checkServer } from '../../probe/check.ts';
import { clip, type Finding } from '../../probe/findings.ts';
import type { Tool } from '../../probe/protocol.ts';
import type { CallOutcome, PlannedCall } from '../../probe/rules/calls.ts';
import { readSnapshot, snapshotText } from '../../probe/snapshot.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { findingsText, oneLine, page, verdictOf, wrapped } from '../findings.ts';
import { collect, timeoutsOf } from '../install-flags.ts';
import { defineTarget, type TargetFlags, targetOf } from '../probe-flags.ts';
import { marks, style } from '../style.ts';

interface Flags extends TargetFlags {
  call?: string[];
  contract?: string;
  update?: boolean;
  strict?: boolean;
  all?: boolean;
}

const MAX_TOOLS_SHOWN = 12;
const LABEL_WIDTH = 10;

export const command: CliCommand<Flags> = {
  takesCommand: true,
  writes: true,
  define(command): void {
    command
      .usage('[options] [target] [-- command args...]')
      .argument('[target]', 'a folder, script, URL, npm:PKG, pypi:PKG or registered name')
      .option('--call <tool[=json]>', 'call this tool and judge its result; repeatable', collect)
      .option('--contract <file>', 'report what would break the callers of this snapshot')
      .option('--update', 'write the snapshot in place of comparing with it')
      .option('--all', "show the advice to the author of someone else's server too")
      .option('--strict', 'fail on warnings too');
    defineTarget(command, 'the wait for each reply (default: 30s, or 3m if it may download)');
  },
  examples: [
    'mcp-install check',
    'mcp-install check -- python3 server.py',
    `mcp-install check http://127.0.0.1:3202/mcp -H 'Authorization: Bearer \${MCP_API_KEY}'`,
    `mcp-install check shop --call 'calculator={"operation":"add","operand1":1,"operand2":2}'`,
    'mcp-install check --strict --contract contract.json',
  ],
  async run({ operands, trailing = [], flags, context }): Promise<Outcome> {
    const { timeoutMs } = timeoutsOf(flags);
    const calls = (flags.call ?? []).map(parseCall);
    const file = flags.contract && resolve(context.host.cwd, flags.contract);
    const snapshot = snapshotFor(file, flags.update);

    const request = targetOf(operands[0], trailing, flags);
    const { report, target } = await withTarget(request, context, async (target) => {
      const { launch, name, redactor, startupTimeoutMs } = target;
      context.onProgress?.(`Checking ${name}`);
      const options = { name, redactor, snapshot, timeoutMs: timeoutMs ?? startupTimeoutMs };
      const planned = flags.dryRun ? [] : calls;
      return { target, report: await checkServer(launch, context, { ...options, calls: planned }) };
    });

    const notes =
      flags.dryRun && calls.length > 0 ? [`${marks.note} Dry run: no tool was called`] : [];
    const updates = Boolean(file && flags.update && report.listed);
    if (file && updates) notes.push(await writeSnapshot(file, report.tools, flags.dryRun));
    // If the server connected, an unset variable may be optional.
    const severity = report.status === 'connected' ? 'warning' : 'error';
    const unset = target.unset.map(
      (variable) => ({ ...unsetFinding(variable), severity }) as const,
    );
    const findings = [...report.findings, ...unset];
    const folds = target.isThirdParty && !flags.all && !flags.strict;
    const { shown, advice } = folds ? forInstaller(findings) : { shown: findings, advice: [] };
    if (advice.length > 0) notes.unshift(adviceLine(advice));
    const { line, failure } = verdictOf(shown, 'check-failed', flags.strict);
    const signIn = report.status === 'needs-sign-in';
    const { instructions, listed, era, protocolVersion, tools, ...facts } = report;
    return {
      data: {
        name: target.name,
        ...facts,
        tools: tools.map(({ name }) => name),
        findings,
        ...(file && { contract: { file, updated: updates && !flags.dryRun } }),
      },
      failure: signIn ? unchecked() : failure,
      text: () =>
        page(
          [factsText(report, target.name, target.origin), findingsText(shown)],
          [...notes, signIn ? '' : line],
        ),
    };
  },
};

function adviceLine(advice: Finding[]): string {
  const rules = [...new Set(advice.map(({ rule }) => rule))].join(', ');
  return `${marks.note} ${counted(advice.length, 'suggestion')} for the server's author (${rules}): see --all`;
}

function parseCall(text: string): PlannedCall {
  const [, tool = '', json] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  return { tool, args: json === undefined ? {} : parseArguments(json, `--call ${tool}`) };
}

/** The file is read even with `--update`, so that only a valid contract is ever overwritten. */
function snapshotFor(file: string | undefined, update = false): Tool[] | undefined {
  if (!file && update) throw usageError('usage', '--update needs a file.', 'Add --contract FILE.');
  const snapshot = file ? readSnapshot(file) : undefined;
  if (!file || update) return undefined;
  if (snapshot) return snapshot;
  throw new CodedError('no-contract', `There is no contract in ${file} to compare with.`, {
    hint: 'Add --update to write it, then commit the file.',
  });
}

async function writeSnapshot(file: string, tools: Tool[], dryRun = false): Promise<string> {
  const what = `the contract of ${counted(tools.length, 'tool')} to ${oneLine(file)}`;
  if (dryRun) return `${marks.note} Would write ${what}`;
  const { writeAtomically } = await import('../../system/atomic-write.ts');
  writeAtomically(file, snapshotText(tools), existsSync(file) ? {} : { mode: 0o644 });
  return `${marks.done} Wrote ${what}`;
}

/** Nothing was checked, so a pipeline must not take it for a pass. */
function unchecked(): CodedError {
  return new CodedError('needs-sign-in', 'The server could not be checked without signing in.', {
    hint: `Sign in with mcp-install login, or pass a token, as in -H 'Authorization: Bearer \${TOKEN}'.`,
  });
}

function factsText(report: CheckReport, name: string, origin: string): string {
  const { identity, eras, startupMs, listed, tools, tokens, calls } = report;
  const title = identity ? `${identity.name} ${identity.version}`.trim() : name;
  const names = tools.slice(0, MAX_TOOLS_SHOWN).map((tool) => clip(tool.name, 64));
  const list = oneLine(names.join(', ')) + (tools.length > MAX_TOOLS_SHOWN ? ', …' : '');
  const rows: [string, string | false][] = [
    ['Eras', eras.map(({ era, protocolVersion }) => `${era} (${protocolVersion})`).join(', ')],
    ['Start-up', startupMs !== undefined && `${startupMs} ms`],
    ['Tools', listed && `${tools.length}, about ${counted(tokens, 'token')}`],
    ['', list && style.dim(wrapped(list, LABEL_WIDTH + 2))],
    ...calls.map((call, index): [string, string] => [index ? '' : 'Calls', callLine(call)]),
  ];
  return [
    `${style.bold(oneLine(title))}  ${style.dim(oneLine(origin))}`,
    ...rows.flatMap(([label, text]) =>
      text ? `  ${style.dim(label.padEnd(LABEL_WIDTH))}${text}` : [],
    ),
  ].join('\n');
}

function callLine({ tool, outcome, durationMs, text }: CallOutcome): string {
  const otherwise = outcome === 'bad-result' ? marks.failed : marks.note;
  const [mark, how] = outcome === 'result' ? [marks.done, ''] : [otherwise, `${outcome}, `];
  const head = `${oneLine(tool)} (${how}${durationMs} ms)`;
  const room = (process.stdout.columns || 200) - LABEL_WIDTH - head.length - 5;
  return `${mark} ${head} ${style.dim(clip(oneLine(text), Math.max(room, 20)))}`.trimEnd();
}
