export * from '../../src/mcp/testing/server.ts';
