import type { ContentBlock } from '../../result.ts';
import { isObject, type JsonObject } from '../../schema.ts';
import { type Child, h } from './elements.ts';

/** Rows with more fields than this are easier to read one below the other. */
const MOST_COLUMNS = 8;

/** Shows any JSON: an object as its fields, a list of objects as a table, and the rest as text. */
export function showData(data: unknown): Child {
  if (Array.isArray(data) && data.length > 0) return showList(data);
  if (isObject(data) && Object.keys(data).length > 0) return showFields(data);
  if (typeof data === 'object') return h('span', { className: 'muted' }, 'None');
  return data !== undefined && h('span', { className: 'value' }, String(data));
}

/** Shows the images that a tool returned with `content(blocks, data)`. */
export function showImages(content: ContentBlock[]): Child {
  return content.map((block) => block.type === 'image' && showImage(block.data));
}

/** On a canvas, as some hosts load no <img> at all for a page that names no origin. */
function showImage(base64: string): Child {
  const canvas = h('canvas', { role: 'img', ariaLabel: "The tool's image", width: 0, height: 0 });
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  createImageBitmap(new Blob([bytes])).then(
    (image) => {
      canvas.width = image.width;
      canvas.height = image.height;
      canvas.getContext('2d')?.drawImage(image, 0, 0);
    },
    () => canvas.replaceWith(h('p', { className: 'muted' }, 'This kind of image cannot be shown.')),
  );
  return canvas;
}

function showFields(fields: JsonObject): Child {
  const items = Object.entries(fields).map(([name, value]) => [
    h('dt', {}, name),
    h('dd', {}, showData(value)),
  ]);
  return h('dl', {}, items);
}

function showList(items: unknown[]): Child {
  if (items.every(isObject)) {
    const columns = [...new Set(items.flatMap(Object.keys))];
    if (columns.length > 0 && columns.length <= MOST_COLUMNS) return showTable(items, columns);
  }
  const entries = items.map((item) => h('li', {}, showData(item)));
  return h('ul', {}, entries);
}

function showTable(rows: JsonObject[], columns: string[]): Child {
  const head = columns.map((name) => h('th', { scope: 'col' }, name));
  const body = rows.map((row) => {
    const cells = columns.map((name) =>
      h('td', {}, Object.hasOwn(row, name) && showData(row[name])),
    );
    return h('tr', {}, cells);
  });
  return h('table', {}, h('thead', {}, h('tr', {}, head)), h('tbody', {}, body));
}
