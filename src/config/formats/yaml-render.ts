import { Document, Scalar, visit } from 'yaml';
import { unicodeEscape } from '../../core/printable.ts';
import type { Member } from '../changes.ts';
import { verbatimText } from '../tree.ts';
import type { Json } from '../types.ts';

export interface Indentation {
  width: number;
  /** Whether a list's dashes sit deeper than its key. */
  lists: boolean;
}

function unwrapVerbatim(_key: string, value: Json): unknown {
  const text = verbatimText(value);
  if (text === undefined) return value;
  return /^-?\d+$/.test(text) ? BigInt(text) : Number(text);
}

function render(value: Json, indentation?: Indentation): string {
  // `compat` quotes what an older reader would take for something else, such as `on` and `no`.
  const options = { aliasDuplicateObjects: false, compat: 'yaml-1.1' };
  const document = new Document(value, unwrapVerbatim, options);
  visit(document, {
    Scalar(_, node): void {
      if (/[^ -~]/.test(`${node.value}`)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  const text = document.toString({
    lineWidth: 0,
    doubleQuotedAsJSON: true,
    flowCollectionPadding: false,
    collectionStyle: indentation ? 'any' : 'flow',
    indent: indentation?.width ?? 2,
    indentSeq: indentation?.lists ?? true,
  });
  // YAML readers refuse these raw, or break the line at them.
  return text.trimEnd().replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}

const asDocument = ({ key, value }: Member): Json =>
  key === undefined ? [value] : { [key]: value };

/** Lines that end in `\n` alone, starting at column 0. */
export function renderBlock(member: Member, indentation: Indentation): string {
  return render(asDocument(member), indentation);
}

/** One line that is safe both inside brackets and after a key. */
export function renderFlow(member: Member): string {
  return render(asDocument(member)).slice(1, -1);
}
