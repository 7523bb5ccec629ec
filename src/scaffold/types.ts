import type { AddonOptions } from './addon.ts';
import type { GeneratedFile } from './files.ts';
import type { Choices } from './variables.ts';

export interface ProjectOptions {
  /** Where the project goes. It must be new or empty. */
  directory: string;
  /** `sdk` (the default), `raw`, `http`, `raw-http`, `python`, or a team's folder or git URL. */
  template?: string;
  /** Default: the folder's name. */
  name?: string;
  description?: string;
  addons?: string[];
  /** The add-ons' flags, with `--base-url` as `baseUrl`. */
  addonOptions?: AddonOptions;
  /** `github`, `gitlab` or `none`. Default: `github`, or `none` for a team's template. */
  ci?: string;
  /** Default: the one that launched this process, or for Python uv when it is installed. */
  packageManager?: string;
}

export interface Draft {
  choices: Choices;
  files: GeneratedFile[];
  notes: string[];
}
