// Usage, from any directory: node scripts/run.mjs build | dev | NAME (your own scripts/NAME.ts)
import '../src/mcp/scripts/run.mjs';
