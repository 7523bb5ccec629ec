import { usageError } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import { amp } from './definitions/amp.ts';
import { antigravity } from './definitions/antigravity.ts';
import { auggie } from './definitions/auggie.ts';
import { claudeCode } from './definitions/claude-code.ts';
import { claudeDesktop } from './definitions/claude-desktop.ts';
import { cline } from './definitions/cline.ts';
import { codex } from './definitions/codex.ts';
import { continueDev } from './definitions/continue.ts';
import { copilot } from './definitions/copilot.ts';
import { copilotJetBrains } from './definitions/copilot-jetbrains.ts';
import { crush } from './definitions/crush.ts';
import { cursor } from './definitions/cursor.ts';
import { fx } from './definitions/fx.ts';
import { gemini } from './definitions/gemini.ts';
import { goose } from './definitions/goose.ts';
import { grok } from './definitions/grok.ts';
import { hermes } from './definitions/hermes.ts';
import { junie } from './definitions/junie.ts';
import { kilo } from './definitions/kilo.ts';
import { kimi } from './definitions/kimi.ts';
import { kiro } from './definitions/kiro.ts';
import { mastra } from './definitions/mastra.ts';
import { mcporter } from './definitions/mcporter.ts';
import { openclaw } from './definitions/openclaw.ts';
import { opencode } from './definitions/opencode.ts';
import { pi } from './definitions/pi.ts';
import { qwen } from './definitions/qwen.ts';
import { vscode } from './definitions/vscode.ts';
import { windsurf } from './definitions/windsurf.ts';
import { zed } from './definitions/zed.ts';
import type { Agent } from './types.ts';

/** In the order that reports list them. Claude Code must come first: it is the default. */
export const AGENTS: readonly Agent[] = [
  claudeCode,
  codex,
  gemini,
  qwen,
  opencode,
  copilot,
  claudeDesktop,
  cursor,
  kiro,
  vscode,
  cline,
  windsurf,
  zed,
  continueDev,
  kilo,
  antigravity,
  junie,
  goose,
  amp,
  crush,
  kimi,
  grok,
  pi,
  fx,
  mastra,
  mcporter,
  openclaw,
  auggie,
  copilotJetBrains,
  hermes,
];

/** The agent with this id or alias. */
export function findAgent(id: string): Agent {
  const wanted = id.trim().toLowerCase();
  const found = AGENTS.find((agent) => agent.id === wanted || agent.aliases?.includes(wanted));
  if (found) return found;
  const ids = AGENTS.map((agent) => agent.id);
  throw usageError('unknown-agent', `Unknown agent "${id}".`, suggest(wanted, ids));
}

/** The agents that `--agent` values name, repeated or comma-separated, each once. */
export function findAgents(values: readonly string[]): Agent[] {
  const ids = values.flatMap((value) => value.split(','));
  return [...new Set(ids.map(findAgent))];
}
