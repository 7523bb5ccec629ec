import type { Environment } from '../core/host.ts';
import { mapValues } from '../core/objects.ts';
import { createRedactor } from '../secrets/redactor.ts';

const SHOWN_LINES = 25;
const SHOWN_CHARACTERS = 4000;
/** Far past what is shown, so that a credential is whole when it is looked for. */
const KEPT_CHARACTERS = 32_768;

/** The end of a program's output, for the message when it fails. */
export class OutputTail {
  readonly #env: Environment;
  #kept = '';

  /** The program's environment holds the credentials that it could print. */
  constructor(env: Environment) {
    this.#env = env;
  }

  add(text: string): void {
    this.#kept = (this.#kept + text).slice(-KEPT_CHARACTERS);
  }

  text(): string {
    const env = mapValues(this.#env, (value) => value ?? '');
    const redactor = createRedactor().forLaunch({ transport: 'stdio', command: '', args: [], env });
    const end = redactor.text(this.#kept).slice(-SHOWN_CHARACTERS);
    return end.trim().split(/\r?\n/).slice(-SHOWN_LINES).join('\n');
  }
}
