import type { JsonObject } from '../config/types.ts';
import type { Finding } from '../probe/findings.ts';

export interface FixableFinding extends Finding {
  /** The corrected entry, where there is only one way to correct it. */
  fixed?: JsonObject;
}
