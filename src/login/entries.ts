import { ownSignInNote } from '../agents/oauth.ts';
import { mayBeCommitted } from '../agents/project-file.ts';
import { expected, ignoreExpected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import type { RemoteLaunch } from '../core/server.ts';
import { execute } from '../install/commit.ts';
import { entriesNamed, type Registered, readInventory } from '../install/inventory.ts';
import { launchFor } from '../install/launch.ts';
import { restateStep } from '../install/launcher-entry.ts';
import { exclusionFor } from '../install/personal-location.ts';
import { type Step, skipped, stepAt } from '../install/plan.ts';
import { isChange, type Report } from '../install/report.ts';
import { namedAgents } from '../install/selection.ts';
import { type Session, withSession } from '../install/session.ts';
import { addressOf } from '../sign-in/record.ts';
import type { LoginRequest } from './types.ts';

export function isUrl(target: string): boolean {
  return /^https?:\/\//i.test(target);
}

/** An agent's own OAuth cannot take our tokens, so its entry is put through the launcher. */
export function shareSignIn(
  request: LoginRequest,
  server: RemoteLaunch,
  context: Context,
): Promise<Report> {
  const { name } = request;
  const command = `login ${name}`;
  return withSession(command, request, context, async (session) => {
    const { host } = session;
    const steps: Step[] = [];
    const notes: string[] = [];
    const entries = request.keepEntries
      ? []
      : entriesNamed(name, await readInventory(request, host, session));
    for (const registered of entries) {
      const { location, entry, launched } = registered;
      const { launch } =
        (await launchFor(location, name, entry, launched, host).catch(ignoreExpected)) ?? {};
      if (!launch || launch.transport === 'stdio') continue;
      const isSame =
        launch.signIn?.key === server.signIn?.key &&
        addressOf(launch.url) === addressOf(server.url);
      const where = `${location.agent.name}'s ${location.scope} entry`;
      const own = isSame && (await ifPersonal(registered, session));
      if (!isSame)
        notes.push(
          `${where} is another installation of ${name}, which this sign-in does not cover.`,
        );
      else if (own) steps.push(signInStep(own, true, session));
      else
        notes.push(
          `${where} could be committed, so it stays as it is. ${ownSignInNote(location.agent, name)}`,
        );
    }
    const report = await execute(
      { command, steps, notes, isStrict: Boolean(namedAgents(request)) },
      session,
    );
    if (report.results.some(isChange))
      report.notes.push('An agent that is already running sees this once you restart it.');
    return report;
  });
}

/** The entry, if it is in a file that may name the launcher. */
async function ifPersonal(
  registered: Registered,
  session: Session,
): Promise<Registered | undefined> {
  const { name, location, launched } = registered;
  if (launched || !mayBeCommitted(location, session.host)) return registered;
  if (!session.installations.entryAt(location, name)?.personal) return undefined;
  return exclusionFor(location, session).then(
    (exclusion) => ({ ...registered, location: { ...location, personal: { exclusion } } }),
    ignoreExpected,
  );
}

export function signInStep(
  registered: Registered,
  signedIn: true | undefined,
  session: Session,
): Step {
  const { spec } = registered;
  try {
    if (!spec || spec.transport === 'stdio') return stepAt(registered, 'unchanged');
    return restateStep(registered, { ...spec, signedIn }, session);
  } catch (cause) {
    return skipped(stepAt(registered, 'skipped'), expected(cause));
  }
}
