import type { Launch, ServerSpec } from '../core/server.ts';
import { createRedactor } from '../secrets/redactor.ts';
import type { LauncherContext } from './context.ts';

/** Masks, in any text, what the server was given that is or could be a credential. */
export function secretHider(
  spec: ServerSpec,
  { env, secrets }: LauncherContext,
  launch?: Launch,
): (text: string) => string {
  const given = Object.entries(launch?.transport === 'stdio' ? launch.env : {}).filter(
    ([name, value]) => value !== env[name],
  );
  const own = createRedactor(spec, { env });
  const redactors = [launch ? own.forLaunch(launch) : own];
  let known = -1;
  return (text) => {
    // Tokens are renewed while the launcher runs.
    if (known !== secrets.size) {
      known = secrets.size;
      // A result often holds JSON within its JSON, so a secret there is escaped twice.
      const spellings = [...secrets].flatMap((it) => [it, JSON.stringify(it).slice(1, -1)]);
      const obtained = spellings.map((value, at) => [`SECRET_${at}`, value] as const);
      const all = Object.fromEntries([...given, ...obtained]);
      const declared = obtained.map(([name]) => name);
      redactors[1] = createRedactor(
        { transport: 'stdio', command: '', args: [], env: all },
        { declared },
      );
    }
    return redactors.reduceRight((rest, redactor) => redactor.text(rest), text);
  };
}
