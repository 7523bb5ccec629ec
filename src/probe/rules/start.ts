import { existsSync } from 'node:fs';
import { messageOf, systemCode } from '../../core/errors.ts';
import type { Launch, StdioTransport } from '../../core/server.ts';
import { errorFinding, type Finding, quote } from '../findings.ts';

const RULE = 'start-failed';

const INSTALL_HINTS: [RegExp, string][] = [
  [/^uvx?$/, 'Install uv, which provides uv and uvx.'],
  [/^(node|npx|npm)$/, 'Install Node.js, or give the full path of the program.'],
  [/^python$/, 'Try python3, or give the full path of the interpreter.'],
  [/[/\\]/, 'Correct the path, or build the server if that file is its output.'],
];

/** For a path that only a shell would understand. */
export function spellingHint(path: string, isCommand: boolean): string | undefined {
  if (path.startsWith('~')) return 'Agents do not expand ~: write the full path.';
  if (!isCommand || !/^[^/\\]+ /.test(path)) return undefined;
  return 'The command must be the program alone: move the other words to its arguments.';
}

export function missingProgram(command: string): Finding {
  const hint =
    spellingHint(command, true) ??
    INSTALL_HINTS.find(([pattern]) => pattern.test(command))?.[1] ??
    'Install it, or give its full path: it is not on PATH.';
  return errorFinding(RULE, `The program ${quote(command)} was not found.`, hint);
}

export function spawnFinding({ command, cwd }: StdioTransport<string>, error: unknown): Finding {
  if (cwd && !existsSync(cwd)) {
    return errorFinding(
      RULE,
      `The working folder ${cwd} does not exist.`,
      'Correct or remove "cwd".',
    );
  }
  const program = quote(command);
  switch (systemCode(error)) {
    case 'ENOENT': {
      if (command.includes('/') && existsSync(command)) {
        const hint = 'Correct its #! line, and save the file with LF line ends.';
        return errorFinding(RULE, `The interpreter that ${program} names was not found.`, hint);
      }
      return missingProgram(command);
    }
    case 'EACCES': {
      const hint = 'Make it executable with chmod +x, or start it through its interpreter.';
      return errorFinding(RULE, `The program ${program} may not be run.`, hint);
    }
    default: {
      const hint = 'Run the command by hand to see what it needs.';
      return errorFinding(RULE, `The program ${program} could not be started.`, hint, [
        messageOf(error),
      ]);
    }
  }
}

const CRASH_HINTS: [RegExp, string][] = [
  [
    /Cannot find (module|package)|ERR_MODULE_NOT_FOUND|can't open file/,
    'A file or package is missing: check the path, install the dependencies and build the server.',
  ],
  [
    /No module named/,
    "A Python package is missing: install it, and start the server with that environment's python.",
  ],
  [/not found: build first/, "Install the project's dependencies and build it."],
  [/\bE404\b|not found in the package registry/, 'The package was not found: check its name.'],
  [/EADDRINUSE|ddress already in use/, 'Its port is taken: stop the other copy, or change it.'],
  [/Docker daemon|docker\.sock/, 'Start Docker, then try again.'],
  [/input device is not a TTY/, 'Take -t out of the docker command, and keep -i.'],
  [/SyntaxError|EBADENGINE/, 'Correct the error above, or use a newer version of the runtime.'],
  [/^usage:/im, 'The server wants other arguments: see its usage above.'],
];

const VARIABLE = /\b(?!ERR_)[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b/;
const ABSENT = /missing|required|not (set|defined|provided)|unset|must be|\bset\b|KeyError/i;

function crashHint(stderrTail: string[]): string | undefined {
  const text = stderrTail.join('\n');
  const known = CRASH_HINTS.find(([pattern]) => pattern.test(text))?.[1];
  const complaint = stderrTail.findLast((line) => ABSENT.test(line) && VARIABLE.test(line));
  const variable = VARIABLE.exec(complaint ?? '')?.[0];
  return known ?? (variable && `The server needs ${variable}: set it, and pass -e ${variable}.`);
}

/** Flags of `docker run` that leave the server without a plain stdin. */
export function containerHint(launch: Launch): string | undefined {
  if (launch.transport !== 'stdio') return undefined;
  const { command, args } = launch;
  const engine = /(?:^|[\\/])(docker|podman)(?:\.exe)?$/.exec(command)?.[1];
  const verb = args[0] === 'container' ? args[1] : args[0];
  if (!engine || (verb !== 'run' && verb !== 'exec')) return undefined;
  if (args.some((arg) => /^(-[dt]*i[dt]*|--interactive(=true)?)$/.test(arg))) return undefined;
  return `Add -i after "${engine} ${verb}": without it the container has no stdin, and never gets a request.`;
}

export function exitFinding(
  launch: Launch,
  code: number | null,
  signal: string | null,
  stderr: string[],
): Finding {
  const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
  const otherwise =
    code === 0
      ? 'A stdio server must keep reading stdin. Check that this command serves MCP over stdio.'
      : stderr.length > 0
        ? 'Its last stderr lines are above: correct what they name.'
        : 'It wrote nothing to stderr. Run the command by hand to see why.';
  return errorFinding(
    RULE,
    `The server ${how} before it answered.`,
    crashHint(stderr) ?? containerHint(launch) ?? otherwise,
    stderr,
  );
}

const LOCAL_HOST = /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])\.?$/;

export function isLocal(url: string): boolean {
  return URL.canParse(url) && LOCAL_HOST.test(new URL(url).hostname);
}

export function networkFinding(url: URL, error: unknown): Finding {
  const code = systemCode(error) ?? '';
  if (code === 'ECONNREFUSED') {
    const hint = 'Start the server, or correct the port in the URL.';
    return errorFinding(
      RULE,
      `The connection to ${url.host} was refused: nothing listens there.`,
      hint,
    );
  }
  if (code === 'ERR_INVALID_CHAR') {
    const hint = 'Take any line break or non-Latin text out of its value.';
    return errorFinding(RULE, 'A header cannot be sent.', hint, [messageOf(error)]);
  }
  const [problem, hint] = /^(ENOTFOUND|EAI_AGAIN)$/.test(code)
    ? ['could not be looked up', 'Check the host name and your network.']
    : /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)
      ? ['has a certificate that is not trusted', 'For a private CA, set NODE_EXTRA_CA_CERTS.']
      : ['broke off the connection', "Check http:// against https://, then the server's log."];
  return errorFinding(RULE, `${url.host} ${problem}.`, hint, [messageOf(error) || code]);
}

const STATUS_HINTS: Record<number, string> = {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a reference, as users type it
  401: "Send a valid credential, such as -H 'Authorization: Bearer ${TOKEN}'.",
  403: 'Check the rights of the credential, and the hosts that the server allows.',
  404: 'Check the path of the URL: most servers use /mcp, and older ones /sse.',
  405: 'Check the path of the URL: most servers use /mcp, and older ones /sse.',
  407: 'The proxy wants a login: write it in HTTPS_PROXY, as http://USER:PASSWORD@HOST:PORT.',
  429: 'Wait a while, then try again.',
};

export function statusFinding(status: number, reason: string, body: string): Finding {
  const hint = STATUS_HINTS[status] ?? "Check the URL, then the server's log.";
  const evidence = /^\s*(<|$)/.test(body) ? [] : body.trim().split(/\r?\n/, 3);
  return errorFinding(
    RULE,
    `The server answered HTTP ${`${status} ${reason}`.trim()}.`,
    hint,
    evidence,
  );
}
