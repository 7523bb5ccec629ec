export { ENTRY } from '../../src/mcp/testing/launch.ts';
