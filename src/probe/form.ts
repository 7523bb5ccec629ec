import { itemsOf } from '../core/objects.ts';
import { type Fields, fieldsOf, stringOf } from './protocol.ts';
import { propertiesOf, requiredOf } from './schema.ts';

const FORMATS: Record<string, [fits: (text: string) => boolean, example: string]> = {
  email: [(text) => /^[^\s@]+@[^\s@]+$/.test(text), 'name@example.com'],
  uri: [(text) => URL.canParse(text), 'https://example.com'],
  date: [(text) => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)), '2030-01-31'],
  'date-time': [
    (text) =>
      /^\d{4}-\d\d-\d\dT[\d:.]{8,}(Z|[+-]\d\d:\d\d)$/.test(text) && !Number.isNaN(Date.parse(text)),
    '2030-01-31T09:00:00Z',
  ],
};

/** One property of the flat schema that a server's question comes with. */
export interface FormField {
  name: string;
  label: string;
  required: boolean;
  /** None where the value is typed. */
  choices: { value: unknown; label: string }[];
  schema: Fields;
}

export function formFields(form: unknown): FormField[] {
  return Object.entries(propertiesOf(form)).map(([name, property]) => {
    const schema = fieldsOf(property);
    const label = [stringOf(schema.title) || name, stringOf(schema.description)]
      .filter(Boolean)
      .join(': ');
    const choices = choicesIn(schema.type === 'array' ? fieldsOf(schema.items) : schema);
    return { name, label, required: requiredOf(form).includes(name), choices, schema };
  });
}

function choicesIn(schema: Fields): FormField['choices'] {
  if (schema.type === 'boolean') {
    return [false, true].map((value) => ({ value, label: value ? 'Yes' : 'No' }));
  }
  const plain = itemsOf(schema.enum).map((value, index) => ({
    const: value,
    title: itemsOf(schema.enumNames)[index],
  }));
  return [...plain, ...itemsOf(schema.oneOf ?? schema.anyOf).map(fieldsOf)]
    .filter((choice) => choice.const !== undefined)
    .map((choice) => ({
      value: choice.const,
      label: stringOf(choice.title) || String(choice.const),
    }));
}

/** What the typed text stands for. Nothing typed is no value. */
export function typedValue({ schema }: FormField, text: string): string | number | undefined {
  const isNumber = schema.type === 'number' || schema.type === 'integer';
  if (isNumber) return text.trim() ? Number(text) : undefined;
  return text || undefined;
}

/** Why the server would refuse the value, if it would. */
export function problemWith({ required, schema }: FormField, value: unknown): string | undefined {
  if (value === undefined) return required ? 'This one needs an answer.' : undefined;
  if (Array.isArray(value))
    return outside(value.length, schema.minItems, schema.maxItems, 'Choose', '');
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) return 'Give a number.';
    if (schema.type === 'integer' && !Number.isSafeInteger(value))
      return 'Give a whole number, below 2^53.';
    return outside(value, schema.minimum, schema.maximum, 'Give', '');
  }
  const format = stringOf(schema.format);
  const [fits, example] = (Object.hasOwn(FORMATS, format) && FORMATS[format]) || [];
  if (fits && !fits(String(value))) return `Write it like ${example}.`;
  return outside(
    [...String(value)].length,
    schema.minLength,
    schema.maxLength,
    'Give',
    ' characters',
  );
}

function outside(
  size: number,
  least: unknown,
  most: unknown,
  verb: string,
  unit: string,
): string | undefined {
  if (typeof least === 'number' && size < least) return `${verb} at least ${least}${unit}.`;
  return typeof most === 'number' && size > most ? `${verb} at most ${most}${unit}.` : undefined;
}
