import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { diagnose } from '../../src/doctor/doctor.ts';
import * as library from '../../src/index.ts';
import { machine, serverSource } from '../install/support.ts';
import { npmRegistry } from '../support/npm-registry.ts';

export const FOLDER = '~/.claude/mcp-servers/demo';
export const OWN = `${FOLDER}/node_modules/demo`;

/** A machine with the real npm, and a registry of its own. */
export async function withRegistry() {
  const box = machine();
  const npm = [dirname(process.execPath), '/usr/bin'].filter((it) => existsSync(join(it, 'npm')));
  box.host.env.PATH = [dirname(process.execPath), ...npm, '/bin'].join(':');
  const registry = await npmRegistry(box);
  const { host, context } = box;
  return {
    ...box,
    registry,
    /** Its one tool is named after its version. */
    publish: (version: string, { prelude = '', files = {}, ...rest }: any = {}) =>
      registry.publish('demo', version, {
        files: { 'index.js': serverSource(prelude, `v${version[0]}`), ...files },
        ...rest,
      }),
    install: (source = 'npm:demo', options: library.RegisterOptions = {}) =>
      box.register({ source, verify: true, ...options }),
    update: (options: library.UpdateOptions = {}) =>
      library.update({ host, yes: true, ...options }),
    outdated: async () => (await library.outdated({ host })).servers,
    version: async () => (await box.list()).servers[0].version,
    /** What the entry really offers, and what `doctor` says of it. */
    async health(request = {}) {
      const { servers, findings } = await diagnose(request, context);
      return [...servers[0].tools, ...findings.map(({ rule }) => rule)];
    },
  };
}
