/** This engine has no SDK. */
export type SdkContext = undefined;

/** The folders in `src` that this engine can serve. */
export const SERVED_KINDS = ['tools'];
