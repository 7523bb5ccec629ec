// Builds the image and checks it. Set CONTAINER_CLI=podman to use something other than Docker.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

const CLI = process.env.CONTAINER_CLI ?? 'docker';
const LOCKED_DOWN = ['--read-only', '--cap-drop=ALL', '--security-opt=no-new-privileges'];
/** A member of a workspace is built from the workspace's root. */
const [CONTEXT = '.'] = process.argv.slice(2);
const WAIT_MS = 60_000;

const id = randomBytes(6).toString('hex');
const image = `mcp-server-test:${id}`;
const [keyless, container] = [`mcp-keyless-${id}`, `mcp-server-${id}`];
// By name through the environment, as arguments show in the process list.
const env = { ...process.env, MCP_API_KEY: randomBytes(32).toString('hex') };

/**
 * @param {string[]} args
 * @param {{ stdio?: 'inherit', timeout?: number }} [options]
 */
function attempt(args, options) {
  return spawnSync(CLI, args, { encoding: 'utf8', env, ...options });
}

/** @param {string[]} args */
function docker(...args) {
  const { status, stdout, stderr } = attempt(args);
  assert.equal(status, 0, `${CLI} ${args[0]} failed:\n${stderr}`);
  return stdout.trim();
}

function state() {
  return JSON.parse(docker('inspect', container))[0].State;
}

/**
 * @param {string} title
 * @param {() => unknown} test
 */
async function check(title, test) {
  await test();
  console.log(`ok - ${title}`);
}

if (attempt(['--version']).error) {
  console.error(`Cannot run ${CLI}. Install Docker, or name another program in CONTAINER_CLI.`);
  process.exit(1);
}

try {
  await check('builds', () => {
    const build = ['build', `--tag=${image}`, '--file=Dockerfile', CONTEXT];
    const { status } = attempt(build, { stdio: 'inherit' });
    assert.equal(status, 0, 'The image did not build.');
  });

  await check('runs as a user other than root', () => {
    assert.notEqual(docker('run', '--rm', image, 'id', '-u'), '0');
  });

  await check('exits 1 without a key', () => {
    const run = ['run', `--name=${keyless}`, ...LOCKED_DOWN, image];
    const { status, stderr } = attempt(run, { timeout: WAIT_MS });
    assert.equal(status, 1, stderr);
    assert.match(stderr, /MCP_API_KEY/);
  });

  await check('becomes healthy on a read-only file system', async () => {
    const options = [`--name=${container}`, '--env=MCP_API_KEY', '--health-interval=1s'];
    docker('run', '--detach', ...options, ...LOCKED_DOWN, image);
    const deadline = Date.now() + WAIT_MS;
    while (state().Health?.Status !== 'healthy') {
      if (!state().Running || Date.now() > deadline) {
        assert.fail(`The container is not healthy:\n${attempt(['logs', container]).stderr}`);
      }
      await sleep(250);
    }
  });

  await check('stops cleanly', () => {
    docker('stop', container);
    assert.equal(state().ExitCode, 0);
  });
} finally {
  attempt(['rm', '--force', '--volumes', keyless, container]);
  attempt(['rmi', image]);
}
