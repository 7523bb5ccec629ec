const FORMATS: Record<string, string> = {
  'date-time': '2026-01-02T03:04:05Z',
  date: '2026-01-02',
  uri: 'https://example.invalid/a',
  email: 'a@example.invalid',
  uuid: '00000000-0000-4000-8000-000000000000',
};
const TEXTS = [
  'sample',
  'a'.repeat(40),
  `sha256:${'a'.repeat(64)}`,
  'refs/heads/a',
  'YQ==',
  'ssh-rsa a',
  'https://a',
  '1.0.0',
];

/** Returns the schema of a folded field, by its path. */
type Unfold = (field: string) => Promise<any>;

/** A value for a schema, made up from only what the describing tool says. */
export async function valueFor(schema: any, unfold: Unfold, path: string[] = []): Promise<any> {
  const { minLength = 0, maxLength = Infinity, pattern = '', description = '' } = schema;
  if (schema.folded) return valueFor(await unfold(path.join('.')), unfold, path);
  if (schema.anyOf) {
    // In a path, Prism finds that a number is a string too, and so breaks oneOf.
    const text = schema.anyOf.find(
      (one: any) => one.type === 'string' && !one.pattern && !one.enum,
    );
    return valueFor({ description, ...(text ?? schema.anyOf[0]) }, unfold, path);
  }
  if (schema.enum) return schema.enum.find((value: unknown) => value !== '') ?? '';
  const [type] = [schema.type].flat();
  if (type === 'integer' || type === 'number') return Math.max(1, schema.minimum ?? 1);
  if (type === 'boolean') return true;
  if (type === 'array') {
    const { items } = schema;
    const item = items.folded ? (await unfold(path.join('.'))).items : items;
    return Array(schema.minItems || 1).fill(await valueFor(item, unfold, path));
  }
  if (type === 'object') return objectFor(schema, unfold, path);
  const rule = new RegExp(pattern || (/Matches \/(.*)\//.exec(description)?.[1] ?? ''));
  const fits = (text: string) =>
    text.length >= minLength && text.length <= maxLength && rule.test(text);
  return FORMATS[/Format: ([\w-]+)/.exec(description)?.[1] ?? ''] ?? TEXTS.find(fits) ?? 'ab';
}

/** The fields that are asked for, and each inner object that has any: Prism misses an absent one. */
async function objectFor(schema: any, unfold: Unfold, path: string[]) {
  const { properties = {}, required = [], description = '' } = schema;
  const rule = [...description.matchAll(/\bGive (at least 1 field|\w+(?: and \w+)*)/g)].at(-1)?.[1];
  const chosen = rule?.startsWith('at least')
    ? Object.keys(properties).slice(-1)
    : rule?.split(' and ');
  const value: Record<string, unknown> = {};
  for (const [name, field] of Object.entries<any>(properties)) {
    const isWanted = required.includes(name) || chosen?.includes(name);
    if (!isWanted && field.type !== 'object') continue;
    const made = await valueFor(field, unfold, [...path, name]);
    if (isWanted || Object.keys(made).length > 0) value[name] = made;
  }
  return value;
}
