/** One difference in a tool's definition. */
export interface ToolChange {
  tool: string;
  /** Such as `['inputSchema', 'properties', 'limit']`. Empty for a tool that came or went. */
  path: string[];
  /** Absent for what is new. */
  before?: unknown;
  /** Absent for what is gone. */
  after?: unknown;
}
