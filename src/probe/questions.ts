import type { Fields } from './protocol.ts';

export const ELICIT = 'elicitation/create';

/** Takes the params of an elicitation and gives its result. The signal withdraws the question. */
export type Answerer = (question: Fields, signal: AbortSignal) => Promise<Fields>;

/** Puts a server's questions to a person, one at a time. */
export class Questions {
  readonly #answer: Answerer;
  readonly #withdrawn = new AbortController();
  #last: Promise<Fields> = Promise.resolve({});
  #open = 0;

  constructor(answer: Answerer) {
    this.#answer = answer;
  }

  get isWaiting(): boolean {
    return this.#open > 0;
  }

  async put(question: Fields): Promise<Fields> {
    const { signal } = this.#withdrawn;
    this.#open++;
    this.#last = this.#last.then(() => {
      signal.throwIfAborted();
      return this.#answer(question, signal);
    });
    try {
      return await this.#last;
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      this.#open--;
    }
  }

  withdraw(reason: Error): void {
    this.#withdrawn.abort(reason);
  }
}
