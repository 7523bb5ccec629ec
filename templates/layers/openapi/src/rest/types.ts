export type Credential = {
  /** For `basic`, it holds `user:password`. */
  variable: string;
  /** Where several schemes share `variable`, this one gives a scheme a value of its own. */
  override?: string;
} & ({ type: 'bearer' | 'basic' } | { type: 'header' | 'query' | 'cookie'; name: string });

/** What the tools of one API share. */
export interface Api {
  baseUrl?: string;
  /** When set, this variable replaces `baseUrl` and any request's own server. */
  baseUrlVariable: string;
  credentials: Record<string, Credential>;
}

/** How a list or object is written, in OpenAPI's terms and with its defaults. */
export interface Encoding {
  style?:
    | 'simple'
    | 'label'
    | 'matrix'
    | 'form'
    | 'spaceDelimited'
    | 'pipeDelimited'
    | 'tabDelimited'
    | 'deepObject'
    | 'json';
  explode?: boolean;
}

export interface Parameter extends Encoding {
  in: 'path' | 'query' | 'header' | 'cookie';
  name: string;
  /** Left out of the request when undefined. */
  value: unknown;
}

export interface Body {
  /** The media type. */
  type: string;
  value: unknown;
  /** For the fields of a form. */
  encoding?: Record<string, Encoding>;
}

export interface ApiRequest {
  method: string;
  /** With placeholders, such as `/pets/{id}`. */
  path: string;
  /** For an operation that is not served from the API's base URL. */
  server?: string;
  parameters?: Parameter[];
  body?: Body;
  /** JSON unless given. */
  accept?: string;
  /** Sets of credentials. The first whose variables are all set is sent. */
  security?: string[][];
  /** Whether sending it twice does no harm. By default, true of all but POST and PATCH. */
  repeatable?: boolean;
  /** The `continue_at` of a cut result. Only a tool that takes one has this key. */
  continueAt?: string;
}

export interface ApiResult {
  status: number;
  /** The few that help with the next call, such as `link`. */
  headers: Record<string, string>;
  /** Parsed JSON, text, or null. */
  body: unknown;
  truncated: boolean;
  note?: string;
  /** Gets the rest of a cut response. */
  continue_at?: string;
}

/** The keywords by which a schema is walked. */
export interface JsonSchema {
  type?: string | string[];
  description?: string;
  pattern?: string;
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: boolean | JsonSchema;
}
