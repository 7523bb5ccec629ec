import { CodedError } from '../../core/errors.ts';
import { listOf } from '../../core/text.ts';
import type { Package } from '../types.ts';

const WHERE = { npm: 'npm registry', pypi: 'Python package index' };

export function noSuchPackage({ registry, name, version }: Package): CodedError {
  const what = version ? `${name} at ${version}` : name;
  return new CodedError('no-such-package', `Your ${WHERE[registry]} does not offer ${what}.`, {
    hint: "Check the name and version. A private package needs its registry and your sign-in in your package manager's settings.",
  });
}

export function unreachable({ registry, name }: Package, reason: string): CodedError {
  const message = `Cannot reach your ${WHERE[registry]} for ${name}: ${reason}.`;
  return new CodedError('registry-unreachable', message, {
    hint: "Check the network, and the proxy and registry in your package manager's settings.",
  });
}

/** The command that was asked for, the only one, or the one that has the package's name. */
export function chooseCommand({ name, bin }: Package, commands: string[], usual: string): string {
  const chosen = bin ?? (commands.length === 1 ? commands[0] : usual);
  if (chosen && commands.includes(chosen)) return chosen;
  if (commands.length === 0) {
    throw new CodedError('no-entry', `${name} is a library: it has no command to start.`, {
      hint: "Check the package's name in the server's documentation.",
    });
  }
  const problem = bin ? `has no command ${bin}. It has` : 'has several commands:';
  throw new CodedError('no-entry', `${name} ${problem} ${listOf(commands, 10)}.`, {
    hint: 'Choose one with --bin NAME.',
  });
}
