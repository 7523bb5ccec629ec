import { itemsOf } from '../core/objects.ts';
import { printable } from '../core/printable.ts';
import { parametersOf } from '../probe/arguments.ts';
import { clip } from '../probe/findings.ts';
import { asTool, type Offers } from '../probe/offers.ts';
import { type Fields, fieldsOf, stringOf, type Tool, type ToolResult } from '../probe/protocol.ts';
import { oneLine, wrapped } from './findings.ts';
import { marks, style } from './style.ts';
import { table } from './table.ts';

export function offersText({
  tools,
  resources,
  resourceTemplates,
  prompts,
  unlisted,
}: Offers): string {
  const resourceLines = [...resources, ...resourceTemplates].map((resource) => {
    const about = stringOf(resource.description ?? resource.name).replace(/\s+/g, ' ');
    const uri = oneLine(clip(stringOf(resource.uri ?? resource.uriTemplate), 400));
    return `${style.bold(uri)}  ${style.dim(oneLine(clip(about, 80)))}`;
  });
  const blocks = [
    ...tools.map(toolText),
    resourceLines.length > 0 &&
      `${style.cyan('Resources, for --resource')}\n\n${resourceLines.join('\n')}`,
    prompts.length > 0 && style.cyan('Prompts, for --prompt'),
    ...prompts.map(asTool).map(toolText),
    unlisted.map((method) => `${marks.warning} ${method} failed or was cut short.`).join('\n'),
  ];
  return blocks.filter(Boolean).join('\n\n') || 'The server has no tools.';
}

export function resourceText({ contents }: Fields): string {
  return plain(itemsOf(contents).map(blockText).join('\n'));
}

export function promptText({ messages }: Fields): string {
  const said = itemsOf(messages)
    .map(fieldsOf)
    .map(({ role, content }) => `${stringOf(role)}: ${blockText(content)}`);
  return plain(said.join('\n\n'));
}

function plain(text: string): string {
  return printable(text.replaceAll('\r\n', '\n'));
}

export function toolText(tool: Tool): string {
  const description = oneLine(clip(stringOf(tool.description).replace(/\s+/g, ' '), 1000));
  const parameters = parametersOf(tool);
  const rows = parameters.map(({ name, type, required, default: usual }) => {
    const optional = usual === undefined ? 'optional' : `default ${JSON.stringify(usual)}`;
    const need = required ? 'required' : style.dim(oneLine(clip(optional, 60)));
    return [`  ${style.cyan(oneLine(clip(name, 64)))}`, oneLine(type), need];
  });
  const lines = table(['', '', ''], rows).split('\n').slice(1);
  const described = parameters.flatMap(({ description: about }, index) => [
    lines[index],
    about && `    ${style.dim(wrapped(oneLine(clip(about, 400)), 4))}`,
  ]);
  return [
    style.bold(oneLine(clip(tool.name, 128))),
    description && `  ${wrapped(description, 2)}`,
    ...(described.length > 0 ? described : [style.dim('  It takes no arguments.')]),
  ]
    .filter(Boolean)
    .join('\n');
}

/** The content, or else the data. JSON is indented for a person, and left as it came for a pipe. */
export function resultText({ content, structuredContent, ...rest }: ToolResult): string {
  const blocks = itemsOf(content).map(blockText);
  const data = structuredContent ?? (Array.isArray(content) ? undefined : { content, ...rest });
  const text = blocks.join('\n') || JSON.stringify(data, null, 2) || '';
  const indents = process.stdout.isTTY && text === JSON.stringify(data);
  return plain(indents ? JSON.stringify(data, null, 2) : text);
}

function blockText(block: unknown): string {
  const { type, text, uri, mimeType, data, blob } = {
    ...fieldsOf(block),
    ...fieldsOf(fieldsOf(block).resource),
  } as Record<string, unknown>;
  if (typeof text === 'string') return text;
  const bytes = Buffer.byteLength(stringOf(data ?? blob), 'base64');
  const facts = [type, uri, mimeType].map(stringOf).concat(bytes ? `${bytes} bytes` : '');
  return `[${facts.filter(Boolean).join(', ')}]`;
}
