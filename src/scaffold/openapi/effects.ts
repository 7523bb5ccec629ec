// What a call does. The method is not enough: Slack uninstalls an app with a GET.

import { snakeCase } from '../snake-case.ts';

export interface Wording {
  method: string;
  path: string;
  id: string;
  summary: string;
  description: string;
  /** The OAuth scopes that it needs. */
  scopes?: string[];
}

export const CLAIMS_READ_ONLY = /\breadOnlyHint: true\b/;

const set = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

const READS = set(`
  get list retrieve return fetch read show find search query lookup look describe view browse count
  check download display obtain provide give watch preview estimate calculate validate info`);
const WRITES = set(`
  accept acknowledge activate add append approve assign attach ban buy cancel confirm create
  deactivate decline decrement delete deregister destroy detach disable disconnect dismiss enable
  enroll erase execute flush force increment insert invalidate kick kill logoff logout modify mute pause
  publish purge reactivate reboot regenerate reindex reject reload remove rename renew reopen resend
  reset restart restore resume retry revert revoke rotate save sell send shutdown signout signup
  submit subscribe suspend terminate toggle unarchive unassign unban unblock unfollow uninstall
  unlink unlock unmute unpublish unregister unsubscribe wipe withdraw`);
/** These are nouns too, as in "Transfer details", so they count for less. */
const MAYBE_WRITES = set(`
  archive authorize block capture change charge clear clone close complete connect copy deploy edit
  exchange follow grant import initiate install invite join launch leave lock login mark
  merge move open pay purchase push put rebuild redeem refresh refund register replace run
  set share start stop sync transfer trigger update upgrade upload vote`);
/** Each call of these has an effect of its own, even as a PUT or DELETE. */
const ACCUMULATES = set(`
  append buy charge clone decrement dequeue execute generate increment launch pay pop purchase reboot
  refund regenerate resend restart retry rotate run send submit toggle transfer trigger withdraw`);

const PREAMBLE =
  /^(deprecated_)?((use_|call_)?this_(\w+?_){0,2}?(endpoint|method|operation|call|api|request|service|function)_(will_|(is_|can_be_)?(used_)?to_)?)?((allows?|enables?|lets?)_([a-z]+_){1,3}?to_|used?_to_)?/;
const MAKES_ACCESS =
  /^((re)?generates?|issues?) (\w+ ){0,4}(token|key|secret|password|credentials?)\b|^requests? (additional|access)\b/;
const MAKES_CONTENT = /^generates? |^(execute|run|start)s? (\w+ ){0,5}(report|search)\b/;
const OBJECT_FOLLOWS = /^(an?|the|all|your|this|new|one)$/;
const WRITE_SCOPE = /(^|[:._/-])(write|execute|delete|send)$/i;

/** `Revokes` is `revoke`. */
function isAmong(verbs: Set<string>, word = ''): boolean {
  const forms = [word, word.replace(/s$/, ''), word.replace(/es$/, ''), word.replace(/ies$/, 'y')];
  return forms.some((form) => verbs.has(form));
}

function wordsOf(text: string): string[] {
  const joined = snakeCase(text).replace(/(?<![a-z])(log|sign)s?_(out|off|in|up)(?![a-z])/, '$1$2');
  return joined.split('_').filter(Boolean);
}

/** The first words of a summary or description, from its verb on. */
function openingOf(text: string): string[] {
  return wordsOf(snakeCase(text.slice(0, 120)).replace(PREAMBLE, ''));
}

/** The words of the last fixed step of a path, and of a query or fragment such as `#Action=X`. */
function endOf(path: string): string[] {
  const steps = path
    .split('/')
    .map((step) => wordsOf(step.replace(/\{[^{}]*\}|\.(json|xml)$/g, '')));
  return steps.findLast((words) => words.length > 0) ?? [];
}

/** Whether an operation only reads, by its method and then by what it says of itself. */
export function onlyReads(wording: Wording): boolean {
  const { method, path, id, summary, description, scopes = [] } = wording;
  if (method !== 'GET') return method === 'HEAD' || method === 'OPTIONS';
  const openings = [summary, description].map(openingOf).filter((words) => words.length > 0);
  const name = wordsOf(id);
  const end = endOf(path);
  const [first = ''] = name;
  if (WRITES.has(first)) return false;
  // Many generators start every id with its method, so a first "get" says little.
  if (READS.has(first) && first !== 'get' && summary === '') return true;
  const named = [...name.slice(first === 'get' ? 1 : 0), ...end];
  for (const words of openings) {
    const [verb = '', next = ''] = words;
    const opening = words.slice(0, 8).join(' ');
    if (MAKES_ACCESS.test(opening)) return false;
    if (isAmong(READS, verb) || MAKES_CONTENT.test(opening)) return true;
    if (isAmong(WRITES, verb)) return false;
    const isVerb = OBJECT_FOLLOWS.test(next) || isAmong(new Set([first, ...end.slice(-1)]), verb);
    if (isVerb && isAmong(MAYBE_WRITES, verb)) return false;
  }
  if (named.some((word) => READS.has(word))) return true;
  if (named.some((word) => WRITES.has(word))) return false;
  if (scopes.length > 0 && scopes.every((scope) => WRITE_SCOPE.test(scope))) return false;
  const isAction = MAYBE_WRITES.has(first) || (end.length === 1 && MAYBE_WRITES.has(end[0] ?? ''));
  return first === 'get' || !isAction;
}

/** Whether repeating a write has no further effect. */
export function isIdempotent({ method, path, id, summary, description }: Wording): boolean {
  if (method !== 'PUT' && method !== 'DELETE') return false;
  const last = path.endsWith('}') ? [] : endOf(path);
  const isAction = [wordsOf(id)[0], last[0]].some((word = '') => ACCUMULATES.has(word));
  return !isAction && !isAmong(ACCUMULATES, openingOf(summary || description)[0]);
}

/** Whether an imported tool's source claims to be read-only, though its words say that it writes. */
export function wronglyReadOnly(source: string): boolean {
  const field = (name: string): string =>
    new RegExp(`^\\s*${name}:\\s*(['"])(.*?)\\1( \\+|,)\\s*$`, 'm').exec(source)?.[2] ?? '';
  const wording = {
    method: field('method'),
    path: field('path'),
    id: field('name'),
    // The description begins with the summary, where there is one.
    summary: '',
    description: field('description').replace(/^Calls GET .*/, ''),
  };
  return CLAIMS_READ_ONLY.test(source) && wording.method === 'GET' && !onlyReads(wording);
}
