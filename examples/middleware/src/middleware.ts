import { authorization } from './middleware/authorization.ts';
import { logging } from './middleware/logging.ts';
import { tracing } from './middleware/tracing.ts';

export default [tracing, logging, authorization];
