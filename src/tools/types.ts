import type { Placement, Report } from '../install/report.ts';
import type { NameRequest } from '../install/requests.ts';

// Part of the library's types, so nothing here may lead to Node's.

export interface ToolsRequest extends NameRequest {
  /** The only tools to offer, whatever a later version adds. It replaces an earlier limit. */
  only?: readonly string[];
  /** Further tools to hide. */
  deny?: readonly string[];
  /** Further tools to call without asking. `read-only` stands for those now marked so. */
  approve?: readonly string[];
  /** First takes back the earlier limits and approvals. */
  reset?: boolean;
  /** The user agrees to start or contact an entry from a project file. */
  trust?: boolean;
  /** The wait for the server's list of tools. */
  timeoutMs?: number;
}

export interface ListedTool {
  name: string;
  /** About what its name, description and input schema add to the model's context. */
  tokens: number;
  /** The server says that it changes nothing. */
  readOnly: boolean;
}

/** What one entry's agent does with the tools. */
export interface AgentTools extends Placement {
  offered: string[];
  hidden: string[];
  /** Those that it calls without asking. */
  approved: string[];
  /** Of the offered tools and the server's instructions. */
  tokens: number;
}

/** `tools` and `agents` are as they stand after any change. */
export interface ToolsReport extends Report {
  tools: ListedTool[];
  /** Of all the tools together. */
  tokens: number;
  agents: AgentTools[];
}
