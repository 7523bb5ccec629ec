// An installed package starts from a file of ours, so that entries stay the same from version to
// version. Like npx and uvx, it puts the package's programs and its runtime on PATH.

export const START_FILES = { npm: 'start.cjs', pypi: 'start.py' };

/** `file` is from the deployed folder. Unless it is for Node to load, it is started as a program. */
export function nodeStartFile(file: string, { isScript }: { isScript: boolean }): string {
  const start = isScript
    ? `const nodeModule = require('node:module');
nodeModule.enableCompileCache?.();
process.argv[1] = file;
nodeModule.runMain();`
    : `const { spawn } = require('node:child_process');
const server = spawn(file, process.argv.slice(2), { stdio: 'inherit' });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => server.kill(signal));
server.on('exit', (code) => process.exit(code ?? 1));`;
  return `// Written by mcp-install.
const { delimiter, dirname, join } = require('node:path');

const file = join(__dirname, ${JSON.stringify(file)});
const first = [join(__dirname, 'node_modules', '.bin'), dirname(process.execPath)];
process.env.PATH = [...first, process.env.PATH || '/usr/bin:/bin'].join(delimiter);
${start}
`;
}

/** `entryPoint` is `module:function`. Without one, the command is a program in the environment. */
export function pythonStartFile(command: string, entryPoint?: string): string {
  const [module, attribute = ''] = entryPoint?.split(':') ?? [];
  const start = module
    ? `from ${module} import ${attribute.split('.')[0]}

    sys.exit(${attribute}())`
    : 'os.execv(sys.argv[0], sys.argv)';
  return `# Written by mcp-install.
import os
import sys

if __name__ == "__main__":
    programs = os.path.dirname(sys.executable)
    os.environ["PATH"] = programs + os.pathsep + (os.environ.get("PATH") or os.defpath)
    sys.argv[0] = os.path.join(programs, ${JSON.stringify(command)})
    # What the server saves in this folder must not pass for a module.
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(os.path.realpath(__file__))]
    ${start}
`;
}
