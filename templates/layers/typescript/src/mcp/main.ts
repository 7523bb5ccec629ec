#!/usr/bin/env node

// These load before any tool does, so that even a tool's imports are guarded.

import './safety-net.ts';
import './environment.ts';
import { Catalog } from './catalog.ts';
import { serve } from './serve.ts';

// The build assembles this module from skill/SKILL.md and the files in src/.

import project from 'virtual:project';

await serve(new Catalog(project));
