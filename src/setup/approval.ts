import { join, resolve } from 'node:path';
import { projectKey } from '../agents/project-root.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import type { ConfigFile } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import { exclusionFor } from '../install/personal-location.ts';
import { type Step, stepAt } from '../install/plan.ts';
import type { Session } from '../install/session.ts';
import { stateEdit } from '../state/installations.ts';
import type { StateEdit } from '../state/types.ts';

// Claude Code reads the project's list itself, and starts those of its servers that the user has
// approved. So it gets that approval, and no copy that could fall behind the list.

const PATH = ['enabledMcpjsonServers'];

/** A step for each of `wanted`, and for each name that an earlier setup approved and `listed` lacks. */
export async function approvalSteps(
  list: Location,
  { wanted, listed }: { wanted: string[]; listed: string[] },
  session: Session,
): Promise<Step[]> {
  const { host, installations } = session;
  // It keeps them in the main checkout, for every worktree and subfolder.
  const root = resolve(projectKey(host));
  const file: ConfigFile = { path: join(root, '.claude/settings.local.json'), format: 'json' };
  const prefix = `${file.path} approves it for `;
  const record = (name: string, value?: true): StateEdit => ({
    ...stateEdit(list, name, 'setup', value),
    key: prefix + host.cwd,
  });
  const isApprovedForOthers = (name: string): boolean =>
    installations
      .named(name)
      .flatMap(({ setup = {} }) => Object.keys(setup))
      .some((key) => key.startsWith(prefix) && key !== prefix + host.cwd);
  const gone = [...new Set(installations.all.map(({ name }) => name))].filter(
    (name) => !listed.includes(name) && installations.valueAt(record(name)),
  );

  const found = await Promise.all([
    readConfig(file, [PATH]),
    exclusionFor({ ...list, file, root }, session),
  ]).catch(expected);
  if (found instanceof CodedError) {
    const notes = [list.agent.projectApproval as string];
    return wanted.map((name) => stepAt({ location: list, name }, 'unchanged', { notes }));
  }
  const [view, exclusion] = found;
  const before = view.get(PATH);
  const had = Array.isArray(before) ? before : [];
  const withdrawn = gone.filter((name) => had.includes(name) && !isApprovedForOthers(name));
  const after = [
    ...had.filter((name) => !withdrawn.includes(name as string)),
    ...wanted.filter((name) => !had.includes(name)),
  ];
  const location = { ...list, personal: { exclusion } };
  const writing = {
    file,
    edits: [{ path: PATH, value: after.length > 0 ? after : undefined }],
    expects: [{ path: PATH, value: before }],
  };
  return [
    ...wanted.map((name) =>
      had.includes(name)
        ? stepAt({ location: list, name }, 'unchanged', {
            state: isApprovedForOthers(name) ? [record(name, true)] : [],
          })
        : stepAt({ location, name }, 'enabled', { ...writing, state: [record(name, true)] }),
    ),
    ...gone.map((name) =>
      withdrawn.includes(name)
        ? stepAt({ location, name }, 'removed', { ...writing, state: [record(name)] })
        : stepAt({ location: list, name }, 'unchanged', { state: [record(name)], quiet: true }),
    ),
  ];
}
