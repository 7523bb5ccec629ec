// This build leaves source maps out, and compiles in half the time.
import Handlebars from 'handlebars/dist/handlebars.min.js';
import { CodedError, messageOf } from '../core/errors.ts';
import { shellWord } from '../core/printable.ts';
import { markdown, quoted, typescript } from './encode.ts';

const ENCODERS = {
  json: quoted,
  yaml: quoted,
  toml: quoted,
  python: quoted,
  typescript,
  markdown,
  shell: shellWord,
};

const MOST_LOOPS = 1000;
/** Handlebars words it as `"x" not defined in [object Object] - 1:2`. */
const UNKNOWN_VARIABLE = /^(".*?") not defined in .* - (\d+):\d+$/s;

const OPTIONS = {
  strict: true,
  noEscape: true,
  knownHelpersOnly: true,
  // `log` would print from inside a template.
  knownHelpers: {
    ...Object.fromEntries(Object.keys(ENCODERS).map((name) => [name, true])),
    log: false,
  },
};

const engine = Handlebars.create();
for (const [name, encode] of Object.entries(ENCODERS)) {
  engine.registerHelper(name, (value: unknown) => {
    // Strict mode does not reach a helper's arguments.
    if (typeof value !== 'string') throw new Error(`{{${name}}} needs a variable that holds text`);
    return encode(value);
  });
}
// Inline partials and nested loops would let a few lines of a stranger's template run for ever.
engine.unregisterDecorator('inline');
const each = engine.helpers.each as (this: unknown, ...args: unknown[]) => string;
let loops = 0;
engine.registerHelper('each', function (this: unknown, ...args: unknown[]): string {
  if (++loops > MOST_LOOPS) throw new Error(`it runs more than ${MOST_LOOPS} loops`);
  return each.apply(this, args);
});

/** A project is rendered twice, the second time for its record, and compiling is the slow part. */
const compiled = new Map<string, ReturnType<typeof engine.compile>>();

/** Fills in one `.hbs` file. Values are never read as templates themselves. */
export function render(source: string, variables: object, file: string): string {
  loops = 0;
  try {
    const template = compiled.get(source) ?? engine.compile(source, OPTIONS);
    compiled.set(source, template);
    return template(variables, {
      allowProtoMethodsByDefault: false,
      allowProtoPropertiesByDefault: false,
    });
  } catch (cause) {
    const reason = messageOf(cause).replace(UNKNOWN_VARIABLE, 'there is no variable $1 (line $2).');
    throw new CodedError('bad-template', `Cannot render ${file}: ${reason}`, {
      hint: 'Correct that file in the template. Write \\{{ for braces that should stay as they are.',
      cause,
    });
  }
}
