// The tasks extension, with which a client collects a long call's result later. The SDK marks
// extensions as experimental. With OAuth, only the user who started a task can read it.
import { InMemoryTaskStore, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { defineServer } from './mcp/index.ts';

// Replicas need a TaskStore that they share.
export const store = new InMemoryTaskStore();
export const tasks = new TasksExtension(store);

export default defineServer({ extensions: [tasks] });
