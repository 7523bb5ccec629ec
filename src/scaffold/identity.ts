import { usageError } from '../core/errors.ts';

const LONGEST_NAME = 64;
/** The limits that a generated project's build checks in SKILL.md. */
const DESCRIPTION = { shortest: 20, longest: 240 };
const FALLBACK_NAME = 'mcp-server';
/** Package managers or Windows refuse these. */
const RESERVED = /^(node_modules|con|prn|aux|nul|com\d|lpt\d)$/;
const CONTROL = /[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/u;

export interface Identity {
  /** The name as it was typed, for headings. */
  title: string;
  /** Its ASCII form, for package managers and agents: a-z, 0-9, `_` and `-`. */
  name: string;
  description: string;
}

export function slug(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, '-')
    .slice(0, LONGEST_NAME)
    .replace(/^[-_]+|[-_]+$/g, '');
}

export function holdsControl(text: string): boolean {
  return CONTROL.test(text);
}

/** Why this cannot be a server's name, if it cannot. */
export function nameProblem(name: string): string | undefined {
  if (!/[\p{L}\p{N}]/u.test(name)) return 'A name needs a letter or a digit.';
  if (name.length > LONGEST_NAME) return `A name has at most ${LONGEST_NAME} characters.`;
  if (/[\s/\\]/.test(name) || holdsControl(name)) {
    return 'A name is one word, without spaces, slashes or control characters.';
  }
  if (/^[-._]/.test(name)) return 'A name cannot begin with a dot, a hyphen or an underscore.';
  return RESERVED.test(slug(name)) ? 'That name is reserved.' : undefined;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

export function descriptionProblem(description: string): string | undefined {
  const { length } = [...oneLine(description)];
  const { shortest, longest } = DESCRIPTION;
  if (length < shortest || length > longest) {
    return `A description has ${shortest} to ${longest} characters; this one has ${length}.`;
  }
  return holdsControl(oneLine(description))
    ? 'A description cannot hold control characters.'
    : undefined;
}

export function starterDescription(title: string): string {
  return `Tools that the ${title} MCP server offers to coding agents.`;
}

/** `folder` is the project folder's own name. */
export function identityFor(
  folder: string,
  given: { name?: string; description?: string },
): Identity {
  const title = given.name ?? folder;
  const badName = nameProblem(title);
  if (badName) {
    const better = nameProblem(slug(title)) ? 'my-server' : slug(title);
    const [subject, hint] =
      given.name === undefined
        ? [`The folder's name, "${title}",`, `To keep the folder, add --name ${better}.`]
        : [`"${title}"`, `Try --name ${better}.`];
    throw usageError('bad-name', `${subject} cannot be the server's name. ${badName}`, hint);
  }
  const description = oneLine(given.description ?? starterDescription(title));
  const badDescription = descriptionProblem(description);
  if (badDescription) {
    const hint = 'Give --description one sentence that tells an agent what the server is for.';
    throw usageError('bad-description', badDescription, hint);
  }
  const name = [slug(title), slug(folder)].find((text) => !nameProblem(text)) ?? FALLBACK_NAME;
  return { title, name, description };
}
