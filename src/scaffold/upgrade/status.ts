import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import gt from 'semver/functions/gt.js';
import valid from 'semver/functions/valid.js';
import ourPackage from '../../../package.json' with { type: 'json' };
import { sameJson, toJson } from '../../config/tree.ts';
import { CodedError } from '../../core/errors.ts';
import type { Host } from '../../core/host.ts';
import { hasFeature, MANIFEST_FILE, type Project } from '../../core/project.ts';
import { pythonPackage } from '../components/plan.ts';
import { type GeneratedFile, textOf } from '../files.ts';
import { choicesOf, pipelinesOf, readerOf } from '../project-choices.ts';
import {
  type Assembly,
  assemblyFor,
  extendedRecord,
  type Kind,
  recordedChoices,
} from './assembly.ts';
import { REVISION } from './behaviour.ts';
import { type GenerationRecord, readRecord, recordFile } from './record.ts';

/** How a project compares with what this release would generate. */
export interface Status {
  /** Absent in a project of 0.1.0. */
  generator?: string;
  record?: GenerationRecord;
  target: Assembly;
  /** By content, since the templates can change while the version does not. */
  behind: boolean;
}

export function statusOf(project: Project, host: Host): Status {
  const module = hasFeature(project, 'python') ? pythonPackage(project) : undefined;
  const record = readRecord(readerOf(project), module);
  const { generator } = JSON.parse(textOf(readFileSync(join(project.root, MANIFEST_FILE))));
  if (
    (valid(generator) && gt(generator, ourPackage.version)) ||
    (record?.revision ?? 0) > REVISION
  ) {
    const message = `A newer create-mcp-server than this one (${ourPackage.version}) has written this project.`;
    throw new CodedError('newer-project', message, { hint: 'Update create-mcp-server.' });
  }
  const choices =
    record?.choices ??
    recordedChoices({ ...choicesOf(project, host), module }, pipelinesOf(project));
  const target = assemblyFor(project, choices);
  const behind = !record || !sameJson(toJson(record), toJson(target.record));
  return { generator, record, target, behind };
}

/** Refuses a project that is behind: a layer is written for the plumbing of its own release. */
export function requireCurrent(project: Project, host: Host): GenerationRecord {
  const { behind, target } = statusOf(project, host);
  if (!behind) return target.record;
  const message = 'An earlier create-mcp-server generated this project.';
  throw new CodedError('project-behind', message, {
    hint: 'Run create-mcp-server upgrade, then this command again.',
  });
}

/** The project's record once it has other add-ons or another pipeline, if that changes it. */
export function recordAfter(
  project: Project,
  host: Host,
  { addons = project.addons, ci }: Partial<Kind> & { ci?: string },
): GeneratedFile[] {
  const before = requireCurrent(project, host);
  const record = extendedRecord(before, { ...project, addons }, ci);
  return sameJson(toJson(before), toJson(record)) ? [] : [recordFile(record, readerOf(project))];
}
