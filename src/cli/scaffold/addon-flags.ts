import type { Command } from 'commander';
import { usageError } from '../../core/errors.ts';
import type { AddonOptions } from '../../scaffold/addon.ts';
import { ADDONS } from '../../scaffold/catalog.ts';

export function commaList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map((item) => item.trim())].filter(Boolean);
}

/** The key under which commander stores a flag. */
export function optionKey(flag: string): string {
  return flag.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
}

export function defineAddonFlags(command: Command): void {
  for (const { id, flags = [] } of ADDONS) {
    for (const { name, value, description, list } of flags) {
      const option = command.createOption(
        value ? `--${name} <${value}>` : `--${name}`,
        description,
      );
      option.helpGroup(`For the ${id} add-on:`);
      command.addOption(list ? option.argParser(commaList) : option);
    }
  }
}

/** The flags of the chosen add-ons. Item that belongs to another add-on would do nothing. */
export function addonOptionsIn(
  given: object,
  chosen: readonly string[],
  hintFor: (id: string) => string,
): AddonOptions {
  const options: AddonOptions = {};
  for (const { id, flags = [] } of ADDONS) {
    for (const { name } of flags) {
      const value = (given as AddonOptions)[optionKey(name)];
      if (value === undefined) continue;
      if (!chosen.includes(id)) {
        throw usageError('usage', `--${name} belongs to the ${id} add-on.`, hintFor(id));
      }
      options[optionKey(name)] = value;
    }
  }
  return options;
}

/** The options as command-line arguments. */
export function addonWords(options: AddonOptions): string[] {
  return ADDONS.flatMap(({ flags = [] }) => flags).flatMap(({ name }) => {
    const value = options[optionKey(name)];
    if (value === true) return [`--${name}`];
    return value ? [`--${name}`, String(value)] : [];
  });
}
