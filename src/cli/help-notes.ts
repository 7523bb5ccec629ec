import { Help } from 'commander';
import type { Host } from '../core/host.ts';
import { commandFor } from './command-names.ts';

const SCOPES =
  'Scopes: user is all your projects, project is a file to commit, and local is you alone in this project. mcp-install agents lists the ids for --agent.';
const DURATIONS =
  'A duration takes a unit: 1500ms, 90s, 5m. A bare number of 1000 or more is milliseconds.';
const CONFIG_FILE =
  "--config-file is for one agent. Without --agent, JSON is read as Claude Code's and TOML as Codex's.";
const TRUST =
  "A project's file comes with a clone, so its servers start only if you registered them, agree when asked, or pass --trust. --yes is not enough.";
const TARGETS =
  'A registered name wins over a folder: ./shop is always the folder. Words after -- are a command to run, or the arguments of the target.';
const EXIT_CODES =
  'Exit codes: 0 done, 1 failed, 2 wrong usage, 130 cancelled. Without a terminal nothing is asked, and the error names the flag to pass.';
const SELECTORS =
  "A selector is a tag, an operation id, a path with all below it (/pets) or one operation ('GET /pets'), and * is a wildcard. Repeat the flag, or use commas.";

/** What a list of flags cannot say. It is apart from the commands so that only --help loads it. */
const NOTES: Record<string, string[]> = {
  'mcp-install': [
    'On a terminal, mcp-install alone shows your servers and what needs attention. mcp-install COMMAND --help lists its flags.',
    EXIT_CODES,
  ],
  'mcp-install register': [
    'With no source, it takes the project that you are in, or asks. Words after -- are a command to run, or the arguments of the source.',
    'Registering again updates a server in the agents that have it, and keeps your other variables, headers and timeout.',
    `In --env and --header, \${VAR} refers to a variable of the agent, and \${secret:KEY} to a stored secret. Put them in single quotes.`,
    '--yes agrees to build a repository. Only --force replaces an unrelated server. An agent that cannot take the server is skipped; the exit code is 1 if you named it, or none took it.',
    SCOPES,
    DURATIONS,
    CONFIG_FILE,
  ],
  'mcp-install list': [SCOPES, CONFIG_FILE],
  'mcp-install doctor': [
    'It starts each server as its agent would, and exits 1 on an error. With --dry-run it only reads files.',
    TRUST,
    SCOPES,
    DURATIONS,
    CONFIG_FILE,
  ],
  'mcp-install undo': [
    'Run it again to go further back. If one of the entries has changed since, nothing is taken back, and --skip passes over that command. It does not cover mcp-install secret.',
  ],
  'mcp-install search': [
    'On a terminal it offers to register a match: --agent, --scope, --timeout and --dry-run apply to that.',
    SCOPES,
  ],
  'mcp-install remove': [
    'If one name is unknown, none is removed. Installed code goes with its last entry, and your own files in its folder stay.',
    SCOPES,
    CONFIG_FILE,
  ],
  'mcp-install disable': [
    'Where an agent has no switch, the entry is taken out of its file and kept for mcp-install enable.',
    SCOPES,
    CONFIG_FILE,
  ],
  'mcp-install enable': [SCOPES, CONFIG_FILE],
  'mcp-install tools': [
    "Separate tools with commas. --only replaces an earlier limit, and --deny adds to it. That a tool is read-only is the server's own claim. --reset leaves the rules that you wrote by hand.",
    TRUST,
    SCOPES,
    CONFIG_FILE,
  ],
  'mcp-install outdated': [
    'It covers your own servers and those of this project, and exits 1 only if a source cannot be reached.',
    SCOPES,
  ],
  'mcp-install update': [
    'It tries the new version, shows how its tools change, and asks. Without a terminal it changes nothing unless you pass --yes. Settings and data stay.',
    SCOPES,
  ],
  'mcp-install pin': [
    "It keeps the version that ran until now, and the data that it saved. --from installed keeps a copy that is already installed. A project's files get the exact version instead.",
    SCOPES,
  ],
  'mcp-install secret': [
    'set asks for the value, or reads it from stdin. remove asks first if a server uses the secret. mcp-install undo does not cover either.',
  ],
  'mcp-install login': [
    'Separate --scopes with spaces, in quotes. --client-id is for a provider that registers no clients by itself, and may be the URL of a client metadata document. BROWSER names another browser.',
    TRUST,
    SCOPES,
    DURATIONS,
  ],
  'mcp-install logout': [SCOPES],
  'mcp-install sync': [
    'It copies within one scope, and starts nothing. A server that would behave differently in an agent is skipped, with the reason. --check exits 1 if --prune would change anything.',
    SCOPES,
  ],
  'mcp-install setup': [
    `It reads the nearest .mcp.json, asks before it runs anything, builds the servers, and gives them to your agents for this project alone. Run it again after a pull. -e KEY=VALUE and -e 'KEY=\${secret:NAME}' answer in advance.`,
  ],
  'mcp-install check': [
    `With no target, it checks the project that you are in. ${TARGETS}`,
    TRUST,
    SCOPES,
    DURATIONS,
  ],
  'mcp-install call': [
    TARGETS,
    "The result goes to stdout, and a tool's error exits 1. key=value goes over --args. The modern era is protocol revision 2026-07-28, and legacy is those before it; the default is modern over HTTP, and legacy elsewhere.",
    TRUST,
    SCOPES,
    DURATIONS,
  ],
  'mcp-install agents': [SCOPES],
  'mcp-install completion': [
    'It completes commands, flags, registered names and agent ids. mcp-install must be on PATH, and bash needs the bash-completion package.',
  ],
  'create-mcp-server': [SELECTORS, SCOPES, DURATIONS, EXIT_CODES],
  'create-mcp-server add': [SELECTORS],
  'create-mcp-server upgrade': ['--force keeps each file that you edited beside it, as NAME.orig.'],
};

/** The end of the help of `command`, such as `mcp-install list`. */
export function helpNotes(command: string, host: Host): string {
  const [name = ''] = command.split(' ');
  const width = Math.min(process.stdout.columns || 80, 100);
  const notes = (NOTES[command] ?? []).map((note) => `\n${new Help().boxWrap(note, width)}\n`);
  const spelling = commandFor(name, host);
  if (spelling !== name)
    notes.push(`\n${name} is not on your PATH. In its place, type:\n  ${spelling}\n`);
  return notes.join('');
}
