import { apiError } from '../errors.ts';
import type { ApiRequest, Body, JsonSchema, Parameter } from '../types.ts';

/** One line of an API's operations file. */
export interface Operation {
  name: string;
  title: string;
  description: string;
  tags: string[];
  readOnly: boolean;
  input: JsonSchema;
  /** Names an argument in place of each value. */
  request: Omit<ApiRequest, 'parameters' | 'body'> & {
    parameters: (Omit<Parameter, 'value'> & { argument: string })[];
    /** `from` is the argument that holds the body, or the argument of each of its fields. */
    body?: Omit<Body, 'value'> & { from: string | Record<string, string> };
  };
  /** The argument that continues a cut result. */
  continuation?: string;
}

type Load = () => Promise<{ default: string }>;

/** The operations of an API that is too large to list. They are parsed when first needed. */
export class Operations {
  readonly #load: Load;
  #all: Operation[] | undefined;

  constructor(load: Load) {
    this.#load = load;
  }

  async all(): Promise<Operation[]> {
    if (!this.#all) {
      const { default: text } = await this.#load();
      const lines = text.split('\n').map((line) => line.trim());
      this.#all = lines.filter(Boolean).map((line): Operation => JSON.parse(line));
    }
    return this.#all;
  }

  async get(name: string): Promise<Operation> {
    const found = (await this.all()).find((one) => one.name === name || labelOf(one) === name);
    if (found) return found;
    throw apiError(
      'UNKNOWN_OPERATION',
      `This server has no operation ${JSON.stringify(name.slice(0, 200))}. Find one, and give its name.`,
    );
  }
}

export function labelOf({ request }: Operation): string {
  return `${request.method} ${request.path}`;
}
