import { type Command, Option } from 'commander';
import type { TargetRequest } from '../doctor/target.ts';
import {
  defineConfigFile,
  defineSelection,
  defineValues,
  type SelectionFlags,
  selectionOf,
  type TimeoutFlags,
  type ValueFlags,
  valuesOf,
} from './install-flags.ts';

export interface ProbeFlags extends SelectionFlags, TimeoutFlags {
  trust?: boolean;
}

export interface TargetFlags extends ProbeFlags, ValueFlags {
  transport?: 'http' | 'sse';
}

/** What `check`, `call` and `doctor` share. `timeout` says what `--timeout` limits. */
export function defineProbe(command: Command, timeout: string): Command {
  command.option('--timeout <duration>', timeout);
  return defineConfigFile(defineSelection(command)).option(
    '--trust',
    'start or contact project entries that you did not register, or build a repository',
  );
}

export function defineTarget(command: Command, timeout: string): Command {
  const transport = new Option('--transport <kind>', 'of a URL, by default sse if it ends in /sse');
  return defineValues(defineProbe(command, timeout)).addOption(transport.choices(['http', 'sse']));
}

export function targetOf(
  target: string | undefined,
  command: string[],
  flags: TargetFlags,
): TargetRequest {
  const { trust, transport } = flags;
  return { target, command, trust, transport, ...selectionOf(flags), ...valuesOf(flags) };
}
