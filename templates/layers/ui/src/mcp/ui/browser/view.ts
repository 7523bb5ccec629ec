import type { ContentBlock } from '../../result.ts';
import type { Child } from './elements.ts';
import type { ArgsOf, DataOf } from './tools.ts';

/** One successful call of the tool `T`. */
export interface ViewContext<T> {
  args: ArgsOf<T>;
  data: DataOf<T>;
  /** The result's text, images and other blocks. */
  content: ContentBlock[];
  /** Calls the tool again and draws its result. A failure is shown above the present one. */
  run(args: ArgsOf<T>): Promise<void>;
}

export type View<T> = (context: ViewContext<T>) => Child;

/** Types a view from its tool: `defineView<typeof tool>(...)`. Default-export the result. */
export function defineView<T>(view: View<T>): View<T> {
  return view;
}
