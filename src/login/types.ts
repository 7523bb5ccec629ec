import type { Report } from '../install/report.ts';
import type { NameRequest } from '../install/requests.ts';
import type { AuthorizeOptions, Choices } from '../sign-in/types.ts';

// Part of the library's types, so nothing here may lead to Node's.

/** `name` may be a URL, and `agents` are those whose entries are to use the sign-in. */
export interface LoginRequest
  extends NameRequest,
    Choices,
    Omit<AuthorizeOptions, 'choices' | 'issuer'> {
  store?: 'keychain' | 'file';
  /** Signs in for our own commands, and leaves each agent to its own sign-in. */
  keepEntries?: boolean;
  /** The user agrees to contact an entry from a project file. */
  trust?: boolean;
}

export interface LoginReport extends Report {
  name: string;
  /** Absent in a dry run. */
  signIn?: { issuer: string; scopes: string[]; store: 'keychain' | 'file'; tools: string[] };
}

export type LogoutRequest = Pick<NameRequest, 'name' | 'scope' | 'dryRun'>;

export interface LogoutReport extends Report {
  name: string;
  wasSignedIn: boolean;
  /** The provider has withdrawn the tokens too. */
  revoked: boolean;
}
