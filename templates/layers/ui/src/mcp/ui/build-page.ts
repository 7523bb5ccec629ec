import { createHash } from 'node:crypto';
import { build, type Plugin } from 'esbuild';
import { ROOT } from '../root.mjs';

/** A page runs its own script and no other, and loads nothing, whatever its host would allow. */
function policyFor(script: string): string {
  return [
    "default-src 'none'",
    `script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    "style-src 'unsafe-inline'",
    'img-src data:',
    'media-src data:',
    'font-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
}

/** Any client may read a page, so the server's code must stay out of it. */
const refuseServerCode: Plugin = {
  name: 'refuse-server-code',
  setup({ onResolve }): void {
    const text =
      'A view cannot import the server\'s code. For a tool\'s types, write "import type".';
    onResolve({ filter: /^\..*\/mcp\/index(\.ts)?$/ }, () => ({ errors: [{ text }] }));
  },
};

/** One HTML document that holds the view in `file`, with all that it imports. */
export async function buildPage(file: string, tool: string): Promise<string> {
  const entry = `import { mount } from './src/mcp/ui/browser/mount.ts';
import view from ${JSON.stringify(`./${file}`)};
mount(${JSON.stringify(tool)}, view);`;
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    stdin: { contents: entry, resolveDir: ROOT },
    outfile: 'dist/view.js',
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
    // For the files that a style sheet names.
    loader: { '.png': 'dataurl', '.jpg': 'dataurl', '.svg': 'dataurl', '.woff2': 'dataurl' },
    plugins: [refuseServerCode],
    write: false,
  });
  const output = (extension: string): string =>
    outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? '';
  // esbuild escapes "</script", but after "<!--" a browser can still miss the script's end.
  const script = output('.js').replaceAll('<!--', '<!-\\x2D');
  return `<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policyFor(script)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>${output('.css')}</style>
</head>
<body><script type="module">${script}</script></body>
</html>
`;
}
