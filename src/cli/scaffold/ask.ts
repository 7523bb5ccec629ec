import * as clack from '@clack/prompts';
import { cancelled } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { printable } from '../../core/printable.ts';
import type { Addon, AddonOptions, Choice, OptionValue, Question } from '../../scaffold/addon.ts';
import type { CiId } from '../../scaffold/catalog.ts';
import { CLEAR_LINE, style } from '../style.ts';
import { optionKey } from './addon-flags.ts';
import { commandLine, type Section } from './report.ts';

/** A longer list gets a search box. */
const LONGEST_PLAIN_LIST = 14;
const BAR = style.gray(clack.S_BAR);
const DONE = style.green(clack.S_STEP_SUBMIT);
const PIPELINE_LABELS = { github: 'GitHub Actions', gitlab: 'GitLab CI', none: 'None' };

export function columns(rows: (readonly [value: string, summary: string])[]): Choice[] {
  const width = Math.max(...rows.map(([value]) => value.length));
  return rows.map(([value, summary]) => ({ value, label: `${value.padEnd(width)}  ${summary}` }));
}

async function answer<T>(prompt: Promise<T | symbol>): Promise<T> {
  const value = await prompt;
  if (typeof value === 'symbol') throw cancelled();
  return value;
}

function shown(choices: readonly Choice[]): { value: string; label: string; hint?: string }[] {
  return choices.map(({ value, label = value, hint }) => ({
    value,
    label: printable(label),
    hint: hint && printable(hint),
  }));
}

export interface TextQuestion {
  /** Shown dimmed, and used when nothing is typed. */
  fallback?: string;
  placeholder?: string;
  initial?: string;
  problem?: (text: string) => string | undefined;
}

/** The wizard's questions, progress and report. Ctrl-C or Escape throws `cancelled`. */
export class Asker {
  readonly context: Context;
  private step?: string;

  constructor(title: string, context: Context) {
    this.context = context;
    clack.intro(style.bgCyan(style.black(` ${title} `)));
  }

  async text(message: string, question: TextQuestion = {}): Promise<string> {
    const { fallback = '', placeholder = fallback, initial, problem } = question;
    const typed = await answer<string>(
      clack.text({
        message,
        placeholder: printable(placeholder),
        defaultValue: fallback,
        initialValue: initial,
        validate: (text) => problem?.(text?.trim() || fallback),
        signal: this.context.signal,
      }),
    );
    return typed.trim() || fallback;
  }

  confirm(message: string, initialValue = false): Promise<boolean> {
    return answer<boolean>(clack.confirm({ message, initialValue, signal: this.context.signal }));
  }

  select(message: string, choices: readonly Choice[], initialValue?: string): Promise<string> {
    const { signal } = this.context;
    return answer<string>(clack.select({ message, options: shown(choices), initialValue, signal }));
  }

  several(
    message: string,
    choices: readonly Choice[],
    { initial, required = false }: { initial?: string[]; required?: boolean } = {},
  ): Promise<string[]> {
    const { signal } = this.context;
    const long = choices.length > LONGEST_PLAIN_LIST;
    const prompt = long ? clack.autocompleteMultiselect : clack.multiselect;
    const options = shown(choices);
    return answer<string[]>(prompt({ message, options, initialValues: initial, required, signal }));
  }

  pipeline(ids: readonly CiId[]): Promise<string> {
    const choices = ids.map((value) => ({ value, label: PIPELINE_LABELS[value] }));
    return this.select('Which pipeline?', choices);
  }

  /** Fills in whatever the add-on asks that no flag has answered. */
  async forAddon(addon: Addon, options: AddonOptions): Promise<void> {
    // A spinner would draw over the questions.
    const quiet = { ...this.context, onProgress: undefined };
    for await (const question of addon.questions?.(options, quiet) ?? []) {
      options[optionKey(question.flag)] ??= await this.any(question);
    }
  }

  /**
   * A context whose finished steps each leave a line. The spinner is the command's own, because
   * clack's exits the process on Ctrl-C, before a half-written project can be removed.
   */
  working(): Context {
    const onProgress = (message: string): void => {
      process.stdout.write(this.finishStep() || `${BAR}\n`);
      this.step = message;
      this.context.onProgress?.(` ${message}`);
    };
    return { ...this.context, onProgress };
  }

  /** Ends the wizard. The equivalent command goes on one plain line, for copying. */
  report(sections: Section[], words: string[]): string {
    const lines = [
      ...sections.flatMap(({ heading, lines }) => [
        BAR,
        `${DONE}  ${style.bold(heading)}`,
        ...lines.map((line) => `${BAR}  ${line}`),
      ]),
      BAR,
      `${style.gray(clack.S_BAR_END)}  The same, without the questions:`,
      `   ${style.dim(commandLine(['create-mcp-server', ...words, '--yes']))}\n`,
    ];
    return this.finishStep() + lines.join('\n');
  }

  private finishStep(): string {
    const { step } = this;
    this.step = undefined;
    return step ? `${CLEAR_LINE}${DONE}  ${printable(step)}\n` : '';
  }

  private async any(question: Question): Promise<OptionValue | undefined> {
    const message = printable(question.message);
    switch (question.kind) {
      case 'confirm':
        return this.confirm(message, question.initial);
      case 'select':
        return this.select(message, question.choices, question.initial);
      case 'multiselect': {
        const chosen = await this.several(message, question.choices, question);
        // An empty list is worth a flag only where it differs from the default.
        return chosen.length > 0 || question.initial?.length ? chosen : undefined;
      }
      case 'text': {
        const problem = (text: string): string | undefined =>
          question.required && !text ? 'This one needs an answer.' : undefined;
        return (await this.text(message, { ...question, problem })) || undefined;
      }
    }
  }
}
