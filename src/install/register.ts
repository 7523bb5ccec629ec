import { basename } from 'node:path';
import { projectRoot } from '../agents/project-root.ts';
import type { Context } from '../core/host.ts';
import { checkSecretPlaces } from '../secrets/placement.ts';
import { parsePackage } from '../sources/package-runners.ts';
import { resolveSource } from '../sources/resolve.ts';
import type { Source } from '../sources/types.ts';
import { commit, preview } from './commit.ts';
import { refuseAsVariableName, withSecretsChecked } from './credentials.ts';
import type { RegisterRequest } from './incoming.ts';
import { confirm } from './plan.ts';
import { planRegister } from './plan-register.ts';
import { isChange, RESTART_NOTE, type RegisterReport } from './report.ts';
import { namedAgents } from './selection.ts';
import { type Session, withSession } from './session.ts';

/** Deploys a source, proves that it answers, and adds it to agents. */
export function registerServer(
  request: RegisterRequest,
  context: Context,
): Promise<RegisterReport> {
  return withSession(labelOf(request), request, context, async (session) => {
    const sources = await resolve(request, session);
    const unverified = sources.map(({ name }) => ({ name }));
    const plan = await planRegister(sources, request, session);
    if (request.dryRun) return { ...(await preview(plan, session)), servers: unverified };

    const hasWork = request.verify !== false || sources.some((it) => it.build ?? it.deployment);
    if (!hasWork) {
      const report = await commit(await confirm(plan, context.confirm), session);
      return withRestartNote({ ...report, servers: unverified });
    }

    const { prepare } = await import('./prepare.ts');
    const { discardStage } = await import('./stage.ts');
    try {
      const proven = await prepare(plan, sources, request, session);
      const report = await commit(proven.plan, session, proven.release);
      return withRestartNote({ ...report, servers: proven.servers });
    } finally {
      await discardStage(plan, session.host);
    }
  });
}

async function resolve(request: RegisterRequest, session: Session): Promise<Source[]> {
  const { context, installations } = session;
  const { scope = 'user' } = request;
  // A wrong agent or scope is the first thing to hear of.
  namedAgents(request);
  const root = scope === 'user' ? undefined : projectRoot(context.host);
  const whole = { ...request, scope, projectRoot: root, installations };
  const sources =
    request.envFile === undefined
      ? await resolveSource(whole, context)
      : [
          await (await import('../sources/env-file.ts')).resolveWithEnvFile(
            request.envFile,
            whole,
            context,
          ),
        ];
  for (const { name, spec } of sources) {
    refuseAsVariableName(spec);
    checkSecretPlaces(name, spec);
  }
  const checked = await withSecretsChecked(sources, request, context.host);
  const [source] = checked;
  if (!source?.package) return checked;
  // Any other source of a package names its version.
  const [, registry, text = ''] = /^(npm|pypi):(.*)$/s.exec(request.source ?? '') ?? [];
  const hasVersion = !registry || Boolean(parsePackage(source.package.registry, text).version);
  const { succeedingRunner } = await import('./leave-runner.ts');
  return [await succeedingRunner(source, request, { hasVersion }, session)];
}

/** What a waiting command is told. An address or a command line may hold a credential. */
function labelOf({ name, source = '' }: RegisterRequest): string {
  return `register ${name ?? (/^[\w@./\\~-]+$/.test(source) ? basename(source) : '')}`.trim();
}

function withRestartNote(report: RegisterReport): RegisterReport {
  const isNew =
    report.results.some(isChange) || report.deployments.some(({ action }) => action === 'deployed');
  return isNew ? { ...report, notes: [...report.notes, RESTART_NOTE] } : report;
}
