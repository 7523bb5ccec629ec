import type { Context } from '../core/host.ts';
import type { Feature, TemplateId, Variable } from '../core/project.ts';
import type { GeneratedFile } from './files.ts';

export type OptionValue = string | string[] | boolean;
/** Keyed as commander does: `--base-url` is `baseUrl`. */
export type AddonOptions = Record<string, OptionValue | undefined>;

interface AddonFlag {
  /** Without dashes in front, such as `base-url`. No two add-ons share one. */
  name: string;
  description: string;
  /** What help calls the value, such as `url`. A flag without one is a switch. */
  value?: string;
  /** Repeatable or comma-separated; the option is then a list. */
  list?: boolean;
  /** `add ID VALUE` sets this flag too. */
  operand?: boolean;
}

export interface Choice {
  value: string;
  label?: string;
  hint?: string;
}

/** A question whose answer is the value of a flag, so that flags alone give the same result. */
export type Question = { flag: string; message: string } & (
  | { kind: 'text'; placeholder?: string; initial?: string; required?: boolean }
  | { kind: 'confirm'; initial?: boolean }
  | { kind: 'select'; choices: Choice[]; initial?: string }
  | { kind: 'multiselect'; choices: Choice[]; initial?: string[]; required?: boolean }
);

/** The project that an add-on goes into. */
export interface AddonTarget {
  name: string;
  template: TemplateId;
  /** The text of a project file as it is now; always undefined while a project is created. */
  read: (path: string) => string | undefined;
}

export interface ComputedFile extends GeneratedFile {
  /** When the project has another file at this path. By default the command fails. */
  ifExists?: 'keep' | 'replace';
}

/** What an add-on brings beyond its layers. */
export interface AddonOutput {
  files?: ComputedFile[];
  /** Merged into `variables` in the project's manifest. */
  variables?: Record<string, Variable>;
  /** Shown to the user afterwards. */
  notes?: string[];
}

/**
 * One record serves `--with ID` and `add ID`. Layers with the id in their name apply by themselves.
 * Every run loads the records, so import anything heavy inside `questions` and `compute`.
 */
export interface Addon<Options = AddonOptions> {
  id: string;
  summary: string;
  /** The template must have all of these. */
  needs: Feature[];
  flags?: AddonFlag[];
  /** Adding it again runs `compute` again, rather than doing nothing. */
  repeatable?: boolean;
  /**
   * Asked on a terminal, unless the flag was given. Each answer is in `options` by the time the
   * next question is taken, so a generator can ask according to earlier answers.
   */
  questions?(options: Options, context: Context): Iterable<Question> | AsyncIterable<Question>;
  /** Checks the options and writes nothing: a dry run calls it too. */
  compute?(
    options: Options,
    target: AddonTarget,
    context: Context,
  ): AddonOutput | Promise<AddonOutput>;
}
