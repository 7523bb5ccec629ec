import { ErrorCode, RpcError } from './jsonrpc.ts';
import { canonicalJson } from './schema.ts';

const LIFETIME_MS = 10 * 60_000;

/** The call that a state belongs to. It is worthless for any other. */
export interface Binding {
  /** Such as `tool orders_cancel`. */
  target: string;
  args: unknown;
  subject: string | undefined;
}

/** Loaded on first use: most servers never ask for input, and start sooner without it. */
function crypto(): typeof import('node:crypto') {
  return process.getBuiltinModule('node:crypto');
}

/** Signs the state that a client carries from one round of a call to the next. */
export class StateSigner {
  #secret: string | Buffer | undefined;

  /** Without a secret, only this process can read its states back. */
  constructor(secret: string | undefined) {
    this.#secret = secret;
  }

  seal(state: unknown, binding: Binding): string {
    const json = JSON.stringify({ state, expires: Date.now() + LIFETIME_MS });
    return this.#sign(Buffer.from(json).toString('base64url'), binding);
  }

  open(token: unknown, binding: Binding): unknown {
    if (typeof token === 'string') {
      const [payload = ''] = token.split('.', 1);
      const given = Buffer.from(token);
      const expected = Buffer.from(this.#sign(payload, binding));
      if (given.length === expected.length && crypto().timingSafeEqual(given, expected)) {
        const { state, expires } = JSON.parse(Buffer.from(payload, 'base64url').toString());
        if (Date.now() < expires) return state;
      }
    }
    throw new RpcError(
      ErrorCode.invalidParams,
      'The requestState is invalid, expired or from another call. Call again without it.',
    );
  }

  #sign(payload: string, { target, args, subject }: Binding): string {
    this.#secret ??= crypto().randomBytes(32);
    // A client may reorder the arguments when it repeats a call.
    const signed = canonicalJson([payload, target, args, subject]);
    const signature = crypto().createHmac('sha256', this.#secret).update(signed);
    return `${payload}.${signature.digest('base64url')}`;
  }
}
