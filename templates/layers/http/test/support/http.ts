export { type Listening, listen, post } from '../../src/mcp/testing/http.ts';
