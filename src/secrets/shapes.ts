/** Tokens whose issuer gives them a prefix, and other forms that are a credential anywhere. */
export const ISSUED_TOKEN = new RegExp(
  `(?<![\\w-])(?:${[
    'gh[pousr]_\\w{20,}',
    'github_pat_\\w{20,}',
    '(?:sk|glpat|pplx|xai|tvly|pypi|xox[abcdeprs]|xapp)-(?=[\\w-]*\\d)[\\w-]{16,}',
    '(?:[sr]k_(?:live|test)|whsec|lin_api|ntn|secret|sbp|hf|npm|gsk|figd|dop_v1|shpat|glsa|sntry[su])_[A-Za-z\\d]{20,}[\\w-]*',
    '(?:AKIA|ASIA)[A-Z\\d]{16}',
    '(?:AIza|GOCSPX-|ATATT|ya29\\.)[\\w=-]{24,}',
    'SG\\.[\\w-]{16,}\\.[\\w-]{16,}',
    'eyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]*',
    '-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+',
  ].join('|')})`,
  'g',
);
/** Every agent's way to name a variable, so that raw entries can be read as well as specs. */
export const REFERENCE = /\$\{\{[^{}]*\}\}|\$\{[^{}]*\}|\{env:\w+\}|^\$[A-Z_][A-Z\d_]*$|^%\w+%$/g;
export const FILE_PATH =
  /^(?:~|\.{1,2}|[A-Za-z]:)[\\/]|^\/[a-z\d._-]+\/|^\/(?:Users|Library|Volumes)\//;
export const SWITCH = /^(?:true|false|yes|no|on|off|none|null|auto|oauth2?|\d{1,2})$/i;

const KEY_FILE = /\.(?:pem|key|crt|json|p8|p12|pfx|txt|env|ya?ml|pub)$/;
/** Says where a secret manager keeps it. */
const POINTER =
  /^(?:(?:op|vault|bw|keyring|keychain|ssm|sm|se|secret|file|env|ref\+\w+):|arn:aws|projects\/[^/]+\/secrets\/|@Microsoft\.KeyVault)|^\$\(|^no-check$/;
export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Public by design, an object's id, or the hash of something. */
const PUBLIC =
  /^(?:sha\d+[:-]|pk_(?:live|test)_|(?:vs|asst|org|proj|prj|team|acct|cus|file|thread|ws|phc)[_-][A-Za-z\d]+$|0x[\da-f]{40}$|ssh-(?:rsa|ed25519) )|@sha256:/i;
const PLACEHOLDER =
  /^<<?[^<>]+>>?$|^\{\{?[\w -]+\}\}?$|^\[[A-Z][A-Z_ -]+\]$|^\$input:[\w.-]+$|(?:^|[\W_])your[-_ .]|[-_ ]here$|x{6}|\*{4}|\.{3}$/i;
const PATH_TO = String.raw`(?:[a-z]:|[.~])?[\\/]?(?:(?:absolute|full)[\\/])?path[\\/]to[\\/]`;
const PATH_PLACEHOLDER = new RegExp(`(?:^|=)${PATH_TO}`, 'i');

/** What a README shows where the reader is to put a value. */
export function isPlaceholder(text: string): boolean {
  // A long text is a prompt or a program, whatever words it holds.
  if (text.length >= 200) return false;
  return (PLACEHOLDER.test(text) || PATH_PLACEHOLDER.test(text)) && !hasRandomRun(text);
}

/** The placeholders that may be only part of an argument or a URL, as in `/{organization}/mcp`. */
export const EMBEDDED_PLACEHOLDER = new RegExp(
  `(?<=^|[/=:@.])(${[
    String.raw`<[a-z][\w -]*>`,
    String.raw`(?<!\$)\{[a-z][\w-]*\}`,
    String.raw`your[-_][\w-]+`,
    `${PATH_TO}[^:,]*`,
    'username:password(?=@)',
  ].join('|')})(?=$|[/&:@.?,])`,
  'gi',
);

export function holdsPlaceholder(text: string): boolean {
  return (
    isPlaceholder(text.replace(/^(?:Bearer|Basic|Token) |^--?[\w-]+=/i, '')) ||
    text.search(EMBEDDED_PLACEHOLDER) >= 0
  );
}

/** It stands for a credential, or is too slight to be one. */
export function isStandIn(text: string): boolean {
  return [FILE_PATH, KEY_FILE, SWITCH, POINTER].some((it) => it.test(text)) || isPlaceholder(text);
}

/** Words change between digits, capitals and small letters far less often than a generator's output. */
function isRandom(run: string): boolean {
  if (/^[\da-f]+$|^[\dA-F]+$/.test(run)) return /\d/.test(run) && /\D/.test(run);
  const changes = run.match(/\d+|[A-Z]?[a-z]+|[A-Z]+/g)?.length ?? 0;
  const hasBothCases = /[a-z]/.test(run) && /[A-Z]/.test(run);
  const isUnpronounceable = /[b-df-hj-np-tv-xz]{6}/i.test(run);
  return changes > run.length / ((hasBothCases ? 3 : 5) * (isUnpronounceable ? 2 : 1));
}

function hasRandomRun(text: string, length = 16): boolean {
  return (text.match(/[A-Za-z\d]+/g) ?? []).some((run) => run.length >= length && isRandom(run));
}

/** One word that only a generator would write, and that is long enough to be a key. */
export function looksGenerated(text: string): boolean {
  if (text.includes('://')) return false;
  if (!/^[\w+/.~:|%-]{20,}=*$/.test(text) || PUBLIC.test(text) || FILE_PATH.test(text))
    return false;
  if (hasRandomRun(text, /^[\da-f]+$/i.test(text) ? 32 : 20)) return true;
  // Base64 has separators too, and then capitals and small letters are mixed all through it.
  const letters = text.replace(/[\W_]/g, '');
  const mixes =
    letters.match(/[a-z][A-Z]{2}|[A-Z]{2}[a-z]|\d[a-z][A-Z]|[A-Z][a-z][A-Z]/g)?.length ?? 0;
  return (
    letters.length >= 24 &&
    isRandom(letters) &&
    (mixes > letters.length / 14 || hasRandomRun(text, 14))
  );
}

/** Under a name that has to do with credentials, less is needed: anything but words and numbers. */
export function couldBeCredential(text: string): boolean {
  if (/\s|:\/\//.test(text) || PUBLIC.test(text)) return false;
  if (looksGenerated(text) || UUID.test(text) || hasRandomRun(text, 10)) return true;
  const isLogin = /^[^:,]+:[^:,]{6,}$/.test(text) && /[\d!#$%&*?@^]/.test(text.split(':')[1] ?? '');
  return isLogin || (/[!#$%&*?^]/.test(text) && /[A-Za-z]/.test(text) && /\d/.test(text));
}

export function isShapedLikeSecret(text: string): boolean {
  return text.search(ISSUED_TOKEN) >= 0 || looksGenerated(text);
}
