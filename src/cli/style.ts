import { styleText } from 'node:util';

const FORMATS = [
  'bold',
  'dim',
  'black',
  'gray',
  'red',
  'green',
  'yellow',
  'cyan',
  'magenta',
  'bgCyan',
] as const;
type Format = (typeof FORMATS)[number];

const { FORCE_COLOR, NO_COLOR, TERM } = process.env;
const coloured =
  !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : TERM !== 'dumb' && process.stdout.isTTY);

function styler(format: Format): (text?: string) => string {
  return (text = '') => (coloured ? styleText(format, text, { validateStream: false }) : text);
}

export const style = Object.fromEntries(
  FORMATS.map((format) => [format, styler(format)]),
) as Record<Format, ReturnType<typeof styler>>;

export const CLEAR_LINE = '\r\x1b[K';

export const marks = {
  done: style.green('✔'),
  failed: style.red('✖'),
  warning: style.yellow('▲'),
  note: style.dim('•'),
};
