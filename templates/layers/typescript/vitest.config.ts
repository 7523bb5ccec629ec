import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    globalSetup: 'src/mcp/testing/setup.ts',
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
