import * as fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { execa, type Options } from 'execa';

export const ROOT = resolve(import.meta.dirname, '../..');

/** Public schemas, cases and API samples. Tests that need them skip when this is unset. */
export const SHARED = process.env.MCP_SHARED_DIR;

const INSTALLER_SETTING =
  /^(npm_config_(registry|cafile|userconfig|cache)$|PIP_|UV_|SSL_CERT_|(HTTPS?|NO)_PROXY$|NODE_EXTRA_CA_CERTS$|(REQUESTS|CURL)_CA_BUNDLE$)/i;

/** The package managers' settings, and nothing else of the real environment. */
export function installerSettings(): Record<string, string> {
  const inherited = Object.entries(process.env).filter(([name]) => INSTALLER_SETTING.test(name));
  return {
    npm_config_userconfig: join(homedir(), '.npmrc'),
    npm_config_cache: join(homedir(), '.npm'),
    npm_config_prefer_offline: 'true',
    ...(Object.fromEntries(inherited) as Record<string, string>),
  };
}

export interface SandboxOptions {
  /** A step installs packages. */
  installs?: boolean;
  /** Folders put first on PATH. */
  path?: string[];
  /** The folder of the two built commands. */
  dist?: string;
}

export type Sandbox = ReturnType<typeof createSandbox>;

/** A throwaway home and working folder, with an environment built from scratch. */
export function createSandbox({ installs, path = [], dist }: SandboxOptions = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mcp-test-')));
  const [home, cwd, temp] = [join(root, 'home'), join(root, 'work'), join(root, 'tmp')];
  for (const folder of [home, cwd, temp]) fs.mkdirSync(folder);
  const env: Record<string, string> = {
    HOME: home,
    USERPROFILE: home,
    TMPDIR: temp,
    LANG: 'C.UTF-8',
    // Without an address, the secret store would look for the real session's keychain.
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(root, 'no-bus')}`,
    PATH: [...path, dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter),
    ...(installs ? installerSettings() : {}),
  };

  /** Never rejects: assert on `exitCode`. */
  const run = (file: string, args: string[] = [], options: Options = {}) =>
    execa(file, args, {
      cwd,
      reject: false,
      ...(options.input === undefined && { stdin: 'ignore' }),
      ...options,
      env: { ...env, ...options.env },
      extendEnv: false,
    } as { reject: false });
  const command =
    (name: string) =>
    (args: string[], options: Options = {}) =>
      run(process.execPath, [join(dist ?? join(ROOT, 'dist'), `${name}.cjs`), ...args], options);
  /** `~/x` is in the throwaway home; other relative paths are in the working folder. */
  const at = (file: string) =>
    file.startsWith('~/') ? join(home, file.slice(2)) : resolve(cwd, file);

  return {
    root,
    home,
    cwd,
    env,
    host: { home, cwd, env, platform: process.platform as string },
    run,
    createMcpServer: command('create-mcp-server'),
    mcpInstall: command('mcp-install'),
    at,
    exists: (file: string) => fs.existsSync(at(file)),
    read: (file: string) => fs.readFileSync(at(file), 'utf8'),
    readJson: (file: string) => JSON.parse(fs.readFileSync(at(file), 'utf8')),
    write(file: string, content: string | Uint8Array) {
      fs.mkdirSync(dirname(at(file)), { recursive: true });
      fs.writeFileSync(at(file), content);
      return at(file);
    },
    remove: () => fs.rmSync(root, { recursive: true, force: true }),
  };
}
