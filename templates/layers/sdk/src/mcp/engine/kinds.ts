export type { ServerContext as SdkContext } from '@modelcontextprotocol/server';

/** The folders in `src` that this engine can serve. */
export const SERVED_KINDS = ['tools', 'resources', 'prompts'];
