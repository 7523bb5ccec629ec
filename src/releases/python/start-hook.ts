import { join } from 'node:path';
import { writeAtomically } from '../../system/atomic-write.ts';
import { ENVIRONMENT_LINK, type Store } from '../layout.ts';
import { inEnvironment, OWN_CODE, sitePackagesOf } from './paths.ts';

/** Tells an environment that it runs a staged copy, and where that is. */
export const STAGE_VARIABLE = 'MCP_STAGE_DIR';

/** Python that finishes the swap in `swapFile`, and then starts again as `python`. */
export function finishInPython(swapFile: string, python: string): string {
  return `import json, os, subprocess, sys

swap = ${JSON.stringify(swapFile)}
if os.path.exists(swap):
    with open(swap, encoding="utf-8") as file:
        finish = json.load(file)["finish"]
    env = {**os.environ, "ELECTRON_RUN_AS_NODE": "1"}
    subprocess.call(finish, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=env)
if os.path.exists(swap) or os.environ.get("MCP_SWAP_RETRIED") == swap:
    print("An upgrade of this server was cut short. Register it again.", file=sys.stderr)
    os._exit(1)
os.environ["MCP_SWAP_RETRIED"] = swap
line = [${python}, *sys.orig_argv[1:]]
if os.name == "nt":
    os._exit(subprocess.call(line))
os.execv(line[0], line)
`;
}

/** Runs as the environment's Python starts: finishes a killed swap, and finds the project's modules. */
export function writeStartHook(environment: string, { live, swapFile }: Store): void {
  const python = JSON.stringify(inEnvironment(join(live, ENVIRONMENT_LINK), 'python'));
  const finish = finishInPython(swapFile, python).replace(/^(?=.)/gm, '    ');
  const hook = `import os, site, sys

if os.path.exists(${JSON.stringify(swapFile)}):
${finish}
folder = os.environ.get("${STAGE_VARIABLE}", "")
if not folder or os.path.realpath(os.path.join(folder, "${ENVIRONMENT_LINK}")) != os.path.realpath(sys.prefix):
    folder = ${JSON.stringify(live)}
site.addsitedir(os.path.join(folder, "${OWN_CODE}"))
`;
  const site = sitePackagesOf(environment);
  writeAtomically(join(site, '_mcp_install.py'), hook, { mode: 0o644 });
  writeAtomically(join(site, '_mcp_install.pth'), 'import _mcp_install\n', { mode: 0o644 });
}
