import pg from 'pg';
import { defineService, log } from './mcp/index.ts';

export const postgres = defineService({
  name: 'postgres',
  async start() {
    const connectionString = process.env.DATABASE_URL;
    const pool = new pg.Pool({ connectionString, connectionTimeoutMillis: 10_000 });
    // Without a listener, a dropped idle connection would end the process.
    pool.on('error', ({ message }) => log('warn', 'postgres_disconnected', { message }));
    await pool.query('SELECT 1');
    return pool;
  },
  stop: (pool) => pool.end(),
});
