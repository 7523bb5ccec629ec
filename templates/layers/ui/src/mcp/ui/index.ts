// Everything that a view needs. It runs in the host's browser, so the server cannot import it.

export { type Child, h } from './browser/elements.ts';
export { showData, showImages } from './browser/show.ts';
export { type ArgsOf, CallError, callTool, type DataOf } from './browser/tools.ts';
export { defineView, type ViewContext } from './browser/view.ts';
