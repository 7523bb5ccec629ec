// Part of the library's types, so nothing here may lead to Node's.

/** What the user chose, which the next `login` repeats. */
export interface Choices {
  clientId?: string;
  clientSecret?: string;
  scopes?: string[];
  callbackPort?: number;
}

/** What the user must do in a browser. */
export interface SignInPrompt {
  url: string;
  /** With the device grant: the code to confirm there. */
  code?: string;
  /** The provider has the device grant. */
  offersDevice: boolean;
  /** Takes the address that a browser on another machine ended at. False if it is not this sign-in's. */
  complete?: (address: string) => boolean;
  /** Aborts when the wait is over. */
  signal: AbortSignal;
}

export interface AuthorizeOptions {
  choices: Choices;
  /** The only provider that may be sent the client's secret. */
  issuer?: string;
  device?: boolean;
  /** How long the user has. */
  timeoutMs?: number;
  onPrompt: (prompt: SignInPrompt) => void | Promise<void>;
}
