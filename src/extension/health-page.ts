import { escapeMarkup } from '../core/markup.ts';
import { agentNames, type Health } from './health.ts';

const STYLE = `
  body { max-width: 52em; padding: 1em 2em; line-height: 1.5 }
  h1 { margin-bottom: 0 }
  h2 { margin: 1.6em 0 0.4em; font-size: 1.15em }
  table { border-collapse: collapse; width: 100% }
  th, td { padding: 0.35em 1.5em 0.35em 0; text-align: left; vertical-align: top }
  th { width: 12em }
  tr { border-top: 1px solid var(--vscode-panel-border) }
  pre { white-space: pre-wrap; font-family: var(--vscode-editor-font-family) }
  .good { color: var(--vscode-testing-iconPassed) }
  .bad { color: var(--vscode-errorForeground) }`;

function statusOf({ kind, tools }: Health): [text: string, tone: string] {
  if (kind === 'disabled') return ['Disabled', ''];
  if (kind !== 'active') return ['Set-up needed', 'bad'];
  return tools ? ['Connected', 'good'] : ['Not working', 'bad'];
}

function section(title: string, rows: [string, unknown][] = []): string {
  const cells = rows.map(
    ([name, detail]) =>
      `<tr><th>${escapeMarkup(name)}</th><td>${escapeMarkup(`${detail ?? ''}`)}</td></tr>`,
  );
  return rows.length > 0 ? `<h2>${title}</h2><table>${cells.join('')}</table>` : '';
}

export function healthPage(name: string, health: Health): string {
  const { presence, tools, programs, problems } = health;
  const [status, tone] = statusOf(health);
  const deployment = presence?.deployment;
  const place = deployment ? ` · version ${deployment.version} in ${deployment.folder}` : '';
  const causes = problems.map(
    ({ message, hint }) =>
      `<h2 class="bad">Problem</h2><pre>${escapeMarkup(message)}</pre><p>${escapeMarkup(hint)}</p>`,
  );
  const agents = (ids: string[] | undefined, state: string): [string, string][] =>
    agentNames(ids).map((agent) => [agent, state]);
  const allowed = programs?.map(({ name: program, access, installed }): [string, string] => [
    program,
    (access === 'all' ? 'Any arguments' : 'Inspecting commands only') +
      (installed ? '' : ' (not installed)'),
  ]);
  return `<!doctype html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>${STYLE}</style>
<h1>${escapeMarkup(name)}</h1>
<p><strong class="${tone}">${status}</strong>${escapeMarkup(place)}</p>
${causes.join('')}
${section('Agents', [...agents(presence?.on, 'Enabled'), ...agents(presence?.off, 'Disabled')])}
${section(
  'Tools',
  tools?.map((tool) => [tool.name, tool.description]),
)}
${section('Allowed programs', allowed)}`;
}
