/**
 * What a name says of its value.
 * - `credential`: it is one, whatever it looks like: API_TOKEN, --password.
 * - `related`: it may be, if it looks like one: SLACK_TOKEN_USER, JIRA_KEY, TOKEN_TTL_SECONDS.
 * - `identifier`: it names something, however random it looks: PAGE_ID, --commit.
 */
export type NameKind = 'credential' | 'related' | 'identifier' | 'neutral';

const oneOf = (words: string): string => `(?:${words.trim().replace(/\s+/g, '|')})`;

/** Kinds of key that open something. */
const OPENING =
  oneOf(`api app application access secret private auth master admin service role license
  licence subscription encryption signing client consumer account shared session write ingest routing
  integration deploy anon sdk user personal function functions developer`);
/** Kinds of key that only say which. */
const NAMING =
  oneOf(`public pub publishable project space sort cache primary partition idempotency issue
  board team file row field object s3 hash range foreign env site org organization repo group prefix host gpg`);

const CREDENTIAL = new RegExp(
  `(?:token|secret|passw(?:or)?d|passphrase|passcode|authorization|cookie|mnemonic|${OPENING}_?key)$|` +
    `(?:^|_)${oneOf('pass pwd pw pat jwt bearer pin seed_phrase api_?keys secrets cookies passwords')}$|^keys?$`,
);
const RELATED = new RegExp(
  `token|secret|passw|credential|cookie|(?:^|_)${oneOf(
    '[a-z]*keys? auth[a-z]* creds? pat pass sig signature code session sas salt hmac license bearer jwt',
  )}(?:_|$)`,
);
const IDENTIFIER = new RegExp(
  `(?:^|_)(?:${NAMING}_?keys?|${oneOf(`ids? uuid guid sid arn sha\\d* commit ref rev revision tag branch
    digest checksum hash integrity fingerprint thumbprint version model name names address wallet contract
    file path dir directory folder image bucket index collection table database db page workspace project
    account tenant zone org organization team channel base namespace deployment subscription cluster
    dataset user username region host hostname domain email prefix env var header scopes? issuer audience
    algorithm format type mode method provider scheme encoding`)})$`,
);
/** Words that turn a credential's name into that of a limit or a switch, as in --no-auth. */
const QUALIFIED = new RegExp(
  `(?:^|_)${oneOf('max min num use no skip enable disable require allow ask prompt')}_`,
);

/** `xApiKey`, `--x-api-key` and `X_API_KEY` all give `x_api_key`. */
export function wordsOf(name: string): string {
  if (/^[a-z_]*$/.test(name)) return name;
  return name
    .replace(/^-+/, '')
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[-. ]/g, '_')
    .toLowerCase();
}

export function kindOfName(name: string): NameKind {
  // Most words of a command line have no name, and the patterns are slow to compile.
  if (name === '') return 'neutral';
  const words = wordsOf(name).replace(/_?\d{1,2}$/, '');
  if (CREDENTIAL.test(words)) return QUALIFIED.test(words) ? 'related' : 'credential';
  const isRelated = RELATED.test(words);
  // In SLACK_TOKEN_USER the last word says whose token it is, and in TOKEN_FILE where.
  const saysWhose =
    isRelated &&
    /(?:token|secret|key|password)_(?:user|account|team|org|db|project|workspace)$/.test(words);
  if (
    IDENTIFIER.test(words) &&
    !saysWhose &&
    !/api_hash$|(?:session|secret)_id$|^x_\w+_team$/.test(words)
  )
    return 'identifier';
  return isRelated || /api_hash$/.test(words) ? 'related' : 'neutral';
}

/** For where there is no value to go by, as when a project declares a variable. */
export function isSecretName(name: string): boolean {
  const kind = kindOfName(name);
  const endsLikeOne = /(?:^|_)(?:keys?|credentials?|auth|sig|signature)$/.test(wordsOf(name));
  return (
    kind === 'credential' || (kind === 'related' && endsLikeOne && !QUALIFIED.test(wordsOf(name)))
  );
}
