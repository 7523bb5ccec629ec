import { type ServerSpec, settingsOf } from '../core/server.ts';
import { showValue } from '../core/values.ts';
import { wordsOf } from './names.ts';
import { FILE_PATH, REFERENCE, SWITCH } from './shapes.ts';

// A server's settings are its variables and headers. Any of them may be a credential that neither
// its name nor its shape reveals, so only those that plainly are not get shown.

const PLAIN_NAME =
  /(?:^|_)(?:level|mode|env|host|port|region|timeout|ms|limit|size|format|version|type|transport|model|locale|lang|tz|accept)$|(?:^|_)(?:max|min)_/;
const PLAIN_WORD = /^[\w./-]{1,40}$/;
const BARE_ORIGIN = /^https?:\/\/[\w.-]+(?::\d+)?\/?$/;

export function isPlainSetting(name: string, text: string): boolean {
  if (text === '' || text.search(REFERENCE) >= 0) return true;
  if (SWITCH.test(text) || FILE_PATH.test(text) || BARE_ORIGIN.test(text)) return true;
  return PLAIN_WORD.test(text) && PLAIN_NAME.test(wordsOf(name));
}

/** The names of the settings that could be credentials. */
export function opaqueSettings(spec: ServerSpec): string[] {
  return Object.entries(settingsOf(spec))
    .filter(([name, value]) => !isPlainSetting(name, showValue(value)))
    .map(([name]) => name);
}
