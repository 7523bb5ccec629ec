import { errorFinding, type Finding, ProbeFailure, warningFinding } from '../findings.ts';
import { asMessage, fieldsOf, type Message, parseJson } from '../protocol.ts';
import { LARGEST_MESSAGE, type Listener, tooLarge } from './channel.ts';

const MOST_NOISE_BYTES = 2 ** 20;
const MOST_NOISE_LINES = 10_000;
/** A line that stays open this long is judged as it is: sooner if it cannot become a message. */
const STALLED_MS = { message: 1000, text: 200 };
const SAMPLE = 16_384;
const MOST_RECOVERY_TRIES = 16;
const MULTILINE = /^(\{\s*$|content-length:)/i;
const TO_STDERR =
  'Write logs to stderr (console.error, or print(..., file=sys.stderr)): stdout is for protocol messages alone.';

export interface StdoutReader {
  push(text: string): void;
  /** Judges a last line that was never ended. */
  flush(): void;
}

/** Splits a server's stdout into messages and noise, without waiting for a line to end. */
export function readStdout(listener: Listener): StdoutReader {
  let line = '';
  /** The first character of `line` that is not white space. */
  let opening = '';
  let stalled: NodeJS.Timeout | undefined;
  /** Messages span lines, so that further lines say nothing new. */
  let isSpread = false;
  let [noiseBytes, noiseLines, overrun] = [0, 0, false];

  function giveUp(failure: ProbeFailure): void {
    [line, opening, overrun] = ['', '', true];
    listener.onEnd(failure);
  }

  function flood(sample: string): void {
    const message = 'The server floods stdout with text that is not protocol.';
    giveUp(new ProbeFailure(errorFinding('stdout-noise', message, TO_STDERR, [sample])));
  }

  function takeLine(text: string): void {
    const value = parseJson(text);
    const message = asMessage(value);
    if (message) listener.onMessage(message, text.length);
    else takeNoise(text, value);
  }

  function takeNoise(text: string, value: unknown): void {
    const glued = value === undefined ? recoverMessage(text) : undefined;
    isSpread ||= MULTILINE.test(text);
    if (isSpread) listener.onNoise(multilineNoise(text));
    else listener.onNoise(glued ? sameLineNoise(glued.stray) : lineNoise(text, value));
    if (glued) listener.onMessage(glued.message, text.length);
    noiseBytes += (glued?.stray ?? text).length;
    if (noiseBytes > MOST_NOISE_BYTES || ++noiseLines > MOST_NOISE_LINES) flood(text);
  }

  function stopWatching(): void {
    clearTimeout(stalled);
    stalled = undefined;
  }

  function flush(): void {
    stopWatching();
    if (opening && opening !== '{') listener.onNoise(openLineNoise(line.slice(0, SAMPLE)));
    if (opening !== '{' || !line.trimEnd().endsWith('}')) return;
    const message = asMessage(parseJson(line));
    if (message) {
      const problem = 'A message on stdout does not end with a line feed, so agents keep waiting.';
      const unended = errorFinding('stdout-noise', problem, 'Write "\\n" after each message.', [
        line,
      ]);
      listener.onNoise(isSpread ? multilineNoise(line) : unended);
      listener.onMessage(message, line.length);
      line = opening = '';
    } else if (parseJson(line) !== undefined) listener.onNoise(sameLineNoise(line));
  }

  function push(text: string): void {
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0 && !overrun; end = text.indexOf('\n', start)) {
      const whole = line + text.slice(start, end);
      [line, opening, start] = ['', '', end + 1];
      stopWatching();
      takeLine(whole);
    }
    if (overrun || start === text.length) return;
    const rest = text.slice(start);
    line += rest;
    opening ||= rest.trimStart().charAt(0);
    const kind = opening === '{' ? 'message' : 'text';
    if (line.length <= LARGEST_MESSAGE) stalled ??= setTimeout(flush, STALLED_MS[kind]).unref();
    else if (kind === 'message') giveUp(tooLarge());
    else flood(rest);
  }

  return { push, flush };
}

function lineNoise(text: string, value: unknown): Finding {
  if (text.trim() === '') {
    return warningFinding('stdout-noise', 'The server writes empty lines to stdout.', TO_STDERR);
  }
  const { id, result, error } = fieldsOf(value);
  if (id !== undefined && (result ?? error) !== undefined) {
    const message = 'A reply lacks "jsonrpc": "2.0", so agents never see it.';
    return errorFinding('stdout-noise', message, 'Add that field to every message.', [text]);
  }
  if (value !== null && typeof value === 'object') {
    const message =
      'The server writes JSON to stdout that is not JSON-RPC 2.0, such as a log line.';
    return errorFinding('stdout-noise', message, TO_STDERR, [text]);
  }
  return openLineNoise(text);
}

function multilineNoise(text: string): Finding {
  const message = 'The server spreads a message over several lines of stdout.';
  const hint = 'Write each message as one line of JSON, with no indentation and no headers.';
  return errorFinding('stdout-noise', message, hint, text.trim() ? [text.trimEnd()] : []);
}

function openLineNoise(text: string): Finding {
  const message = 'The server writes text to stdout that is not protocol.';
  return errorFinding('stdout-noise', message, TO_STDERR, [text.trimEnd()]);
}

function sameLineNoise(stray: string): Finding {
  const message = 'Stray bytes share a line of stdout with a reply, so agents never see the reply.';
  const evidence = stray.replaceAll('\ufeff', '(byte-order mark)').trimEnd();
  return errorFinding('stdout-noise', message, TO_STDERR, [evidence]);
}

/** Finds a message among stray bytes, so that the check goes on where an agent would hang. */
function recoverMessage(text: string): { message: Message; stray: string } | undefined {
  if (!text.includes('"jsonrpc"')) return undefined;
  let tries = 0;
  for (const { index } of text.matchAll(/\{\s*"(?:jsonrpc|id|result|error|method|params)"/g)) {
    const end = endOfObject(text, index);
    const message = asMessage(parseJson(text.slice(index, end)));
    if (message) return { message, stray: text.slice(0, index) + text.slice(end) };
    if (++tries === MOST_RECOVERY_TRIES) break;
  }
  return undefined;
}

function endOfObject(text: string, start: number): number {
  let [depth, quoted] = [0, false];
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') quoted = !quoted;
    else if (quoted) at += Number(char === '\\');
    else if (char === '{') depth++;
    else if (char === '}' && --depth === 0) return at + 1;
  }
  return start;
}
