import { findAgent } from '../agents/registry.ts';
import { asCodedError, type CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { withTarget } from '../doctor/target.ts';
import { callServer } from '../probe/call.ts';
import type { Tool } from '../probe/protocol.ts';
import { requireWorking } from '../probe/verify.ts';
import type { State } from './controller.ts';

export interface AllowedProgram {
  name: string;
  installed: boolean;
  access: 'inspect' | 'all';
}

export interface Health extends State {
  /** Present when the server answered just now. */
  tools?: Tool[];
  programs?: AllowedProgram[];
  problems: CodedError[];
}

const PROGRAMS_TOOL = 'list_available_clis';

export function agentNames(ids: string[] = []): string[] {
  return ids.map((id) => findAgent(id).name);
}

/** Starts the server as one of its agents would. */
export async function checkHealth(name: string, state: State, host: Host): Promise<Health> {
  const health: Health = { ...state, problems: state.failure ? [state.failure] : [] };
  const agents = state.presence?.on ?? [];
  if (agents.length === 0) return health;
  try {
    await withTarget(
      { target: name, agents, scope: 'user' },
      { host },
      async ({ launch, redactor }) => {
        health.tools = (await requireWorking(launch, { host }, { redactor, name })).tools;
        if (!health.tools.some((tool) => tool.name === PROGRAMS_TOOL)) return;
        const { result, refusal } = await callServer(
          launch,
          {},
          { kind: 'tool', name: PROGRAMS_TOOL, redactor },
        );
        if (refusal) throw refusal;
        health.programs = (
          result?.structuredContent as { clis?: AllowedProgram[] } | undefined
        )?.clis;
      },
    );
  } catch (error) {
    health.problems.push(asCodedError(error));
  }
  return health;
}
