import { Client, type Tool } from '@modelcontextprotocol/client';
import { afterAll, beforeAll } from 'vitest';
import type { Launched, LaunchOptions } from './launch.ts';
import { launch } from './transport.ts';

export interface ServerOptions extends LaunchOptions {
  /** Plays the user when a tool asks a question: returns the filled form, or undefined to decline. */
  answer?: (question: string) => Record<string, string | number | boolean> | undefined;
}

export interface CallOutcome {
  isError: boolean;
  /** The text half of the result. */
  text: string;
  /** The structured half. */
  data: Record<string, unknown>;
  error?: { code: string; retryable: boolean; message: string; details?: Record<string, unknown> };
}

/** The built server, seen through the official client. */
export class TestServer {
  readonly client = new Client(
    { name: 'tests', version: '1.0.0' },
    { versionNegotiation: { mode: { pin: '2026-07-28' } } },
  );
  #launched: Launched | undefined;

  async start({ answer, ...options }: ServerOptions): Promise<this> {
    if (answer) {
      this.client.registerCapabilities({ elicitation: { form: {} } });
      this.client.setRequestHandler('elicitation/create', ({ params }) => {
        const content = answer(params.message);
        return content ? { action: 'accept', content } : { action: 'decline' };
      });
    }
    this.#launched = await launch(options);
    try {
      await this.client.connect(this.#launched.transport);
    } catch (cause) {
      await this.close();
      throw new Error(`The server did not start.\n${this.stderr()}`, { cause });
    }
    return this;
  }

  async tools(): Promise<Tool[]> {
    return (await this.client.listTools()).tools;
  }

  async call(name: string, args: Record<string, unknown> = {}): Promise<CallOutcome> {
    const result = await this.client.callTool({ name, arguments: args });
    const text = result.content.flatMap((block) => (block.type === 'text' ? block.text : []));
    const data = (result.structuredContent ?? {}) as CallOutcome['data'];
    const error = result.isError ? (data.error as CallOutcome['error']) : undefined;
    return { isError: result.isError ?? false, text: text.join('\n'), data, error };
  }

  stderr(): string {
    return this.#launched?.stderr() ?? '';
  }

  async close(): Promise<void> {
    await this.client.close();
    await this.#launched?.stop();
  }
}

/** A server of one test's own. Close it when done. */
export function startServer(options: ServerOptions = {}): Promise<TestServer> {
  return new TestServer().start(options);
}

/** One server for all the tests of a file or `describe` block. */
export function useServer(options: ServerOptions = {}): TestServer {
  const server = new TestServer();
  beforeAll(async () => {
    await server.start(options);
  });
  afterAll(() => server.close());
  return server;
}
