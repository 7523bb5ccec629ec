import { isTool, type Project } from '../catalog.ts';
import { defineResource } from '../engine/resource.ts';
import { ConfigError } from '../errors.ts';
import type { JsonObject } from '../schema.ts';

export interface View {
  file: string;
  /** The name of the tool whose results it shows. */
  tool: string;
  html: string;
}

/** For the host, which builds its own policy from this: the page reaches no origin. */
const CSP = { connectDomains: [], resourceDomains: [], frameDomains: [], baseUriDomains: [] };

/** Serves each view as a resource, and points its tool at it. The tool's results do not change. */
export function attachViews(project: Project, views: View[]): void {
  const tools = Object.values(project.tools).filter(isTool);
  for (const { file, tool: name, html } of views) {
    const tool = tools.find((it) => it.name === name);
    if (!tool) {
      throw new ConfigError(
        `${file}: no tool is named ${name}. Name the file after its tool, or start its name with _ to make it a helper.`,
      );
    }
    const uri = `ui://${encodeURIComponent(project.identity.name)}/${name}.html`;
    tool._meta = { ...tool._meta, ui: { ...(tool._meta?.ui as JsonObject), resourceUri: uri } };
    project.resources[file] = defineResource({
      name: `${name}.html`,
      title: tool.title,
      description: `The page that shows a result of ${name}, for hosts with MCP Apps.`,
      uri,
      mimeType: 'text/html;profile=mcp-app',
      _meta: { ui: { csp: CSP, prefersBorder: true } },
      read: () => html,
    });
  }
}
