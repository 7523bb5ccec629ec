import { type Command as Completions, RootCommand, ShellCompDirective, script } from '@bomb.sh/tab';
import type { Command } from 'commander';
import { AGENTS } from '../../agents/registry.ts';
import { usageError } from '../../core/errors.ts';
import type { Host } from '../../core/host.ts';
import type { CliCommand, Outcome, Program } from '../command.ts';

const SHELLS = ['bash', 'zsh', 'fish', 'powershell'];
/** bash expands each suggestion, and a cloned project chooses its servers' names. */
const PLAIN_WORD = /^\w[\w.@/+-]*$/;
const NAME_OPERAND = /^(names?|target)$/;
const PATH_VALUE = /source|target|<file>/;

export const command: CliCommand = {
  takesCommand: true,
  define: (command) => command.argument('<shell>', SHELLS.join(', ')),
  examples: [
    'mcp-install completion fish | source    # in config.fish',
    'source <(mcp-install completion bash)   # in ~/.bashrc',
    'source <(mcp-install completion zsh)    # in ~/.zshrc, after compinit',
  ],
  async run({ operands: [shell = ''], trailing, flags, program, context }): Promise<Outcome> {
    const name = program.name();
    // The script calls `completion complete -- WORDS` at each Tab.
    if (shell === 'complete' && trailing) await suggest(trailing, program, context.host);
    else if (!SHELLS.includes(shell)) {
      throw usageError('usage', `Unknown shell "${shell}".`, `Choose from: ${SHELLS.join(', ')}.`);
    } else if (flags.json) {
      throw usageError('usage', 'A completion script has no JSON form.', 'Leave out --json.');
    } else {
      script(shell, name, `${name} completion`);
      // Without this, bash offers no files where there is nothing else to suggest.
      if (shell === 'bash') console.log(`compopt -o default ${name}`);
    }
    return { data: {}, text: () => '' };
  },
};

async function suggest(words: string[], program: Program, host: Host): Promise<void> {
  const root = new RootCommand();
  root.optionLookupMode = 'local';
  const typed = words.at(-1) ?? '';
  let takesPath = words.slice(0, -1).includes('--');

  const offer =
    (about: string, values: readonly string[] = []) =>
    (add: (value: string, description: string) => void): void => {
      takesPath ||= PATH_VALUE.test(about);
      for (const value of values) add(value, '');
    };
  // After `-a cursor,` comes a further agent.
  const earlier = /[^=]*,/.exec(typed)?.[0] ?? '';
  const agents = AGENTS.map(({ id }) => earlier + id);

  const declare = (from: Command, to: Completions, names: string[]): void => {
    for (const option of from.createHelp().visibleOptions(from)) {
      const { long = '', short, flags, description, required, argChoices } = option;
      const values = /--(agent|from) /.test(flags) ? agents : argChoices;
      const alias = short?.slice(1);
      if (required) to.option(long.slice(2), description, offer(flags, values), alias);
      else to.option(long.slice(2), description, alias);
    }
    for (const argument of from.registeredArguments) {
      const name = argument.name();
      const fixed = { shell: SHELLS, action: ['set', 'list', 'remove'] }[name];
      to.argument(name, offer(name, NAME_OPERAND.test(name) ? names : fixed), argument.variadic);
    }
  };
  declare(program, root, []);
  for (const one of program.commands) {
    const added = root.command(one.name(), one.description());
    if (words.length < 2 || one.name() !== words[0]) continue;
    await one.load();
    const wantsNames = one.registeredArguments.some((it) => NAME_OPERAND.test(it.name()));
    declare(one, added, wantsNames && !typed.startsWith('-') ? await registeredNames(host) : []);
  }

  // The library always tells the shell to offer no files, and has no setting for that.
  const { ShellCompDirectiveDefault: files, ShellCompDirectiveNoFileComp: none } =
    ShellCompDirective;
  Object.defineProperty(root, 'directive', { get: () => (takesPath ? files : none), set() {} });
  root.parse(words);
}

async function registeredNames(host: Host): Promise<string[]> {
  const { readInventory } = await import('../../install/inventory.ts');
  const { entries } = await readInventory({}, host);
  return entries.map(({ name }) => name).filter((name) => PLAIN_WORD.test(name));
}
