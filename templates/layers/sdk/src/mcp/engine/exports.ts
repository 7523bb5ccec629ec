export { definePrompt } from './prompt.ts';
export { defineResource } from './resource.ts';
export { defineServer } from './setup.ts';
