#!/usr/bin/env node
// Stands in for the Docker CLI where there is no engine. It replays a Dockerfile's steps in
// folders under REPLAY_STATE, and runs the result as the image's user on a read-only folder.
// It knows only what our Dockerfile and `test:container` use, and fails on anything else.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const STATE = process.env.REPLAY_STATE;
const IMAGE = join(STATE, 'image.json');
/** Nothing isolates the network here, so the server is kept to a free loopback port. */
const LOOPBACK = { HOST: '127.0.0.1', PORT: process.env.REPLAY_PORT };

const [command, ...rest] = process.argv.slice(2);
const operands = rest.filter((word, index) => !word.startsWith('--') || index > firstOperand());
const option = (name) => rest.find((word) => word.startsWith(`--${name}=`))?.split('=')[1];
const readImage = () => JSON.parse(fs.readFileSync(IMAGE, 'utf8'));
const stateFile = (container, kind) => join(STATE, `${container}.${kind}`);

function firstOperand() {
  return rest.findIndex((word) => !word.startsWith('--'));
}

function glob(pattern) {
  const source = pattern.replaceAll('.', '\\.').replace(/\*\*\/|\*/g, (stars) => {
    return stars === '*' ? '[^/]*' : '(.*/)?';
  });
  return new RegExp(`^${source}$`);
}

function linesOf(file) {
  const text = fs.readFileSync(file, 'utf8').replaceAll('\\\n', '');
  return text.split('\n').filter((line) => line && !line.startsWith('#'));
}

function copy(words, stage, stages, rules) {
  const from = words.find((word) => word.startsWith('--from='))?.slice(7);
  const paths = words.filter((word) => !word.startsWith('--'));
  const target = paths.pop();
  const ignored = from ? [] : rules;
  const filter = (path) => !ignored.some((pattern) => pattern.test(relative('.', path)));
  const expand = (path) =>
    path.includes('*') ? fs.readdirSync('.').filter((name) => glob(path).test(name)) : path;
  for (const source of from
    ? paths.map((p) => join(stages[from].root, p))
    : paths.flatMap(expand)) {
    const name = fs.statSync(source).isDirectory() ? '' : basename(source);
    const to = join(target.startsWith('/') ? stage.root : stage.cwd, target, name);
    fs.cpSync(source, to, { recursive: true, verbatimSymlinks: true, filter });
  }
}

function removeTree(folder) {
  if (fs.existsSync(folder)) execFileSync('chmod', ['-R', 'u+w', folder]);
  fs.rmSync(folder, { recursive: true, force: true });
}

function build() {
  const stages = {};
  let stage;
  const dockerfile = resolve(option('file') ?? 'Dockerfile');
  process.chdir(operands[0]);
  const rules = linesOf([`${dockerfile}.dockerignore`, '.dockerignore'].find(fs.existsSync));
  for (const line of linesOf(dockerfile)) {
    const [instruction, ...words] = line.split(/\s+/);
    const text = line.slice(instruction.length + 1);
    if (instruction === 'FROM') {
      stage = { root: join(STATE, words[2] ?? 'final'), env: {}, user: '0:0' };
      stages[words[2]] = stage;
      removeTree(stage.root);
    } else if (instruction === 'WORKDIR') {
      stage.cwd = join(stage.root, text.replaceAll('"', ''));
      fs.mkdirSync(stage.cwd, { recursive: true });
    } else if (instruction === 'RUN') {
      const prefix = join(stage.root, 'usr');
      const PATH = `${prefix}/bin:${process.env.PATH}`;
      const env = { ...process.env, ...stage.env, PATH, npm_config_prefix: prefix };
      const script = text.replaceAll(' /out/', ` ${stage.root}/out/`);
      execFileSync('sh', ['-c', script], { cwd: stage.cwd, env, stdio: 'inherit' });
    } else if (instruction === 'COPY') copy(words, stage, stages, rules.map(glob));
    else if (instruction === 'ENV') stage.env = Object.fromEntries(words.map((w) => w.split('=')));
    else if (instruction === 'VOLUME') stage.volume = text;
    else if (instruction === 'USER') stage.user = text;
    else if (instruction === 'HEALTHCHECK') stage.health = JSON.parse(text.split('CMD ')[1]);
    else if (instruction === 'CMD') stage.command = JSON.parse(text);
    else if (instruction !== 'EXPOSE') throw new Error(`Cannot replay: ${line}`);
  }
  execFileSync('chmod', ['-R', 'a+rX,a-w', stage.root]);
  fs.writeFileSync(IMAGE, JSON.stringify(stage));
}

/** Spawn options for a process inside the image. Only root can become another user. */
function inside() {
  const { root, cwd, env, user, volume } = readImage();
  const [uid, gid] = user.split(':').map(Number);
  // As with Docker, a named volume outlasts the image, and a new one starts as the image's folder.
  const mounted = join(STATE, 'volumes', option('volume')?.split(':')[0] ?? 'anonymous');
  if (!fs.existsSync(mounted)) {
    fs.cpSync(join(root, volume), mounted, { recursive: true });
    fs.chmodSync(mounted, 0o755);
    if (process.getuid() === 0) fs.chownSync(mounted, uid, gid);
  }
  for (const name of Object.keys(env)) if (env[name] === volume) env[name] = mounted;
  const passed = option('env') && { [option('env')]: process.env[option('env')] };
  const all = { PATH: process.env.PATH, ...env, ...LOOPBACK, ...passed };
  return { cwd, env: all, ...(process.getuid() === 0 && { uid, gid }) };
}

function run() {
  const [file, ...args] = operands.length > 1 ? operands.slice(1) : readImage().command;
  if (!rest.includes('--detach')) {
    process.exit(spawnSync(file, args, { ...inside(), stdio: 'inherit' }).status ?? 125);
  }
  const open = (kind) => fs.openSync(stateFile(option('name'), kind), 'w');
  const supervise = '"$@" & echo $! >&3; wait $!; echo $? >&4';
  const stdio = ['ignore', 'ignore', open('log'), open('pid'), open('code')];
  spawn('sh', ['-c', supervise, 'sh', file, ...args], { ...inside(), stdio }).unref();
}

const read = (container, kind) => fs.readFileSync(stateFile(container, kind), 'utf8').trim();

function inspect() {
  const code = read(operands[0], 'code');
  const [file, ...args] = readImage().health;
  const Status = spawnSync(file, args, inside()).status === 0 ? 'healthy' : 'starting';
  const State = { Running: code === '', ExitCode: Number(code), Health: { Status } };
  console.log(JSON.stringify([{ State }]));
}

async function end(signal) {
  for (const container of operands.filter((name) => fs.existsSync(stateFile(name, 'pid')))) {
    if (read(container, 'code') === '') process.kill(Number(read(container, 'pid')), signal);
    while (read(container, 'code') === '') await sleep(20);
  }
}

await {
  '--version': () => console.log('replay'),
  build,
  run,
  inspect,
  logs: () => console.error(read(operands[0], 'log')),
  stop: () => end('SIGTERM'),
  rm: () => end('SIGKILL'),
  rmi: () => execFileSync('chmod', ['-R', 'u+w', STATE]),
}[command]();
