/** The characters that RFC 6749 allows in a scope. They all fit in a quoted header value. */
const SCOPE = /^[!#-[\]-~]+$/;

/** The scopes that a request holds. */
export type Granted = Pick<ReadonlySet<string>, 'has'>;

export function isScopeList(value: unknown): boolean {
  return Array.isArray(value) && value.every((one) => typeof one === 'string' && SCOPE.test(one));
}

/** The one rule for tools, resources and prompts: a request needs every scope that is listed. */
export function missingScopes(needed: readonly string[], granted: Granted): string[] {
  return needed.filter((scope) => !granted.has(scope));
}
