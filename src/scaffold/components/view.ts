import { posix } from 'node:path';
import type { GeneratedFile } from '../files.ts';
import { literal } from '../source.ts';
import { titleOf } from './component.ts';
import { testFile } from './typescript.ts';

/** A tool, as its source shows it. */
export interface ToolSource {
  name: string;
  title?: string;
  path: string;
  isReadOnly: boolean;
}

const REFRESH = "h('button', { onclick: () => run(args) }, 'Refresh'),";
const CONFIRMED = `// The tool may change things, so calling it again takes a second click.
  h(
    'details',
    {},
    h('summary', {}, 'Repeat this call'),
    h('button', { onclick: () => run(args) }, 'Run it again'),
  ),`;

/** A page that shows any result, for its owner to shape, and its test. */
export function viewFiles({ name, title, path, isReadOnly }: ToolSource): GeneratedFile[] {
  const source = `import { defineView, h, showData, showImages } from '../mcp/ui/index.ts';
import type tool from ${literal(posix.relative('src/views', path))};

// Runs in the host's browser, for each result. \`args\` and \`data\` are typed by the tool's schemas.
// Models and hosts without views get only the result, so keep that complete by itself.
export default defineView<typeof tool>(({ args, data, content, run }) => [
  h('h1', {}, ${literal(title ?? titleOf(name))}),
  showData(data),
  showImages(content),
  ${isReadOnly ? REFRESH : CONFIRMED}
]);
`;
  const test = testFile([
    [
      'is the page that the tool points to',
      `const tool = (await server.tools()).find(({ name }) => name === ${literal(name)});`,
      'const { resourceUri } = (tool?._meta?.ui ?? {}) as { resourceUri: string };',
      'const { contents } = await server.client.readResource({ uri: resourceUri });',
      "expect(contents).toMatchObject([{ mimeType: 'text/html;profile=mcp-app' }]);",
    ],
  ]);
  return [
    { path: `src/views/${name}.ts`, content: source },
    { path: `test/views/${name}.test.ts`, content: test },
  ];
}
