// Runs under wine: node relay.mjs JOB. Windows programs cannot use the Unix pipes that they
// inherit, so the command comes from the file JOB and its result goes back there.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';

const job = process.argv[2];
const { file, args, cwd, input } = JSON.parse(readFileSync(job, 'utf8'));
const { status, stdout, stderr, error } = spawnSync(file, args, { cwd, input, encoding: 'utf8' });
writeFileSync(job, JSON.stringify({ exitCode: status, stdout, stderr: error?.message ?? stderr }));
