import * as clack from '@clack/prompts';
import { cancelled } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { printable } from '../core/printable.ts';
import { clip } from '../probe/findings.ts';
import { type FormField, formFields, problemWith, typedValue } from '../probe/form.ts';
import { stringOf } from '../probe/protocol.ts';
import type { Answerer } from '../probe/questions.ts';
import { oneLine } from './findings.ts';

/** Stands for an optional choice that is not made. The others go by their index. */
const LEFT_OUT = -1;

/** Puts a server's question on the terminal. Ctrl-C or Escape cancels the whole command. */
export function answerer(server: string, { onProgress }: Context): Answerer {
  return async ({ message, mode, url, requestedSchema }, signal) => {
    onProgress?.('');
    const fields = formFields(requestedSchema);
    clack.intro(`${oneLine(server)} asks`);
    clack.log.message(printable(clip(stringOf(message), 4000)));
    // It is shown and never opened, as the server chose it.
    if (mode === 'url') clack.log.message(`Open this in your browser: ${oneLine(stringOf(url))}`);
    const accept = mode === 'url' ? 'I have opened it' : fields.length > 0 ? 'Answer' : 'Accept';
    const options = [
      { value: 'accept', label: accept },
      { value: 'decline', label: 'Decline' },
      { value: 'cancel', label: 'Dismiss' },
    ];
    const action = answered(await clack.select({ message: 'Your reply', options, signal }));
    const hasContent = action === 'accept' && mode !== 'url';
    const content = new Map<string, unknown>();
    for (const field of hasContent ? fields : [])
      content.set(field.name, await fill(field, signal));
    clack.outro('Sent');
    onProgress?.(`Waiting for ${server}`);
    return { action, ...(hasContent && { content: Object.fromEntries(content) }) };
  };
}

function answered<T>(value: T | symbol): T {
  if (typeof value === 'symbol') throw cancelled();
  return value;
}

async function fill(field: FormField, signal: AbortSignal): Promise<unknown> {
  const { label, required, choices, schema } = field;
  const message = oneLine(clip(label, 300)) + (required ? '' : ' (optional)');
  const options = choices.map((choice, value) => ({
    value,
    label: oneLine(clip(choice.label, 200)),
  }));
  const initialValues = [schema.default]
    .flat()
    .map((it) => choices.findIndex(({ value }) => value === it))
    .filter((index) => index >= 0);

  if (choices.length > 0 && schema.type === 'array') {
    while (true) {
      const picked = answered<number[]>(
        await clack.multiselect({ message, options, initialValues, required: false, signal }),
      );
      if (picked.length === 0 && !required) return undefined;
      const values = picked.map((index) => choices[index]?.value);
      const problem = problemWith(field, values);
      if (!problem) return values;
      clack.log.warn(problem);
    }
  }
  if (choices.length > 0) {
    const all = required ? options : [...options, { value: LEFT_OUT, label: 'Leave it out' }];
    const initialValue = initialValues[0] ?? (required ? 0 : LEFT_OUT);
    return choices[
      answered<number>(await clack.select({ message, options: all, initialValue, signal }))
    ]?.value;
  }
  const initialValue = schema.default === undefined ? undefined : oneLine(String(schema.default));
  const validate = (text = ''): string | undefined => problemWith(field, typedValue(field, text));
  return typedValue(
    field,
    answered<string>(await clack.text({ message, initialValue, validate, signal })) ?? '',
  );
}
