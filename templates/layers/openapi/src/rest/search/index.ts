export { callOperation } from './call.ts';
export { type Described, describeOperation } from './describe.ts';
export { type Found, findOperations } from './find.ts';
export { Operations } from './operations.ts';
