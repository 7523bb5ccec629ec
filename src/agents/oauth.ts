import type { Json, JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { OAuthClient } from '../core/server.ts';
import { referencesIn, type Value } from '../core/values.ts';
import { objectAt, setIn } from './fields.ts';
import type { Agent } from './types.ts';

const PART_NAMES = {
  clientId: 'client id',
  clientSecret: 'client secret',
  scopes: 'scopes',
  callbackPort: 'callback port',
};

/** Sets each part that the client states. `textFor` spells a value in the agent's syntax. */
export function writeOAuth(
  { name, dialect: { oauth: fields } }: Agent,
  client: OAuthClient<Value>,
  entry: JsonObject,
  textFor: (what: string, value: Value, before?: Json) => string,
): string[] {
  const refusal = (problem: string): CodedError =>
    new CodedError('no-oauth', `We know of no way for an entry in ${name} to ${problem}.`, {
      hint: `Register the URL alone, and set up the sign-in in ${name}.`,
    });
  for (const part of Object.keys(PART_NAMES) as (keyof typeof PART_NAMES)[]) {
    if (client[part] === undefined) continue;
    const what = `OAuth ${PART_NAMES[part]}`;
    const field = fields?.[part];
    if (!fields || !field) throw refusal(`hold the ${what}`);
    let written: Json | undefined;
    if (part === 'scopes') written = fields.joinsScopes ? client.scopes?.join(' ') : client.scopes;
    else if (part === 'callbackPort') written = client.callbackPort;
    else {
      const value = client[part];
      if (fields.literal && referencesIn(value).length > 0)
        throw refusal(`take the ${what} from a variable`);
      written = textFor(`the ${what}`, value, objectAt(entry, [fields.in])[field]);
    }
    setIn(entry, [fields.in], field, written);
  }
  if (fields?.switch) objectAt(entry, [fields.in])[fields.switch] ??= true;
  return client.clientId && !client.callbackPort
    ? [`The OAuth client must allow the redirect address that ${name} uses.`]
    : [];
}

/** For an entry that is the agent's own, and so cannot use the sign-in of `login`. */
export function ownSignInNote(agent: Agent, name: string): string {
  const step = agent.signIn?.replaceAll('NAME', name) ?? `open ${name} in ${agent.name}`;
  return `To sign in from ${agent.name} itself, ${step}.`;
}
