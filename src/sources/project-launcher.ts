/**
 * Agents find a project's config from a subfolder, yet start its servers in that subfolder.
 * So a committed entry carries a launcher that looks upward. Launchers hold no `$`, `%`,
 * backtick, backslash or double quote, which agents and shells would rewrite.
 */
export interface Landmark {
  /** A file, as a path from the project's root. */
  file: string;
  /** The package that the file names, to tell it from one in a subfolder. May be empty. */
  name: string;
}

const NODE_LAUNCHER = [
  "{const f=require('fs'),p=require('path'),[node,mark,name,entry,...rest]=process.argv;",
  'const here=d=>f.existsSync(d=p.join(d,mark))&&(name==mark||require(d).name==name);',
  'let d=process.cwd();while(!here(d)&&d!=p.dirname(d))d=p.dirname(d);',
  'if(!here(d)||!f.existsSync(p.join(d,entry))){',
  "console.error(entry+' not found: build first');process.exit(1)}",
  "process.argv=[node,p.join(d,entry),...rest];process.execArgv=[];require('module').runMain()}",
].join('');

function pythonLauncher(platform: string): string {
  return [
    'import os,pathlib,sys',
    'mark,name,*words=sys.argv[1:]',
    'cwd=pathlib.Path.cwd()',
    "roots=[d for d in(cwd,*cwd.parents)if(d/mark).exists()and(name==mark or name in(d/mark).read_text(errors='ignore').replace(chr(39),chr(34)).split(chr(34)))]",
    "line=[str(roots[0]/w)if roots and w[:2]=='./'else w for w in words]",
    "roots and(line[0]==words[0]or os.path.exists(line[0]))or sys.exit(words[0]+' not found: build first')",
    // Windows has no exec that keeps the process, and the agent watches this one.
    platform === 'win32'
      ? 'import subprocess;sys.exit(subprocess.call(line))'
      : 'os.execvp(line[0],line)',
  ].join(';');
}

/** Some agents drop an empty argument, so "no name" is spelt as the file's name again. */
function landmarkWords({ file, name }: Landmark): string[] {
  return [file, name || file];
}

/** `entry` is a path from the project's root. */
export function nodeLauncher(landmark: Landmark, entry: string): string[] {
  return ['node', '-e', NODE_LAUNCHER, ...landmarkWords(landmark), entry];
}

/** Each of `words` that begins with `./` is a path from the project's root. */
export function pythonLauncherFor(landmark: Landmark, words: string[], platform: string): string[] {
  const python = platform === 'win32' ? 'python' : 'python3';
  return [python, '-Ic', pythonLauncher(platform), ...landmarkWords(landmark), ...words];
}

/** The project that these arguments start, if they are a launcher's. */
export function launchedBy([, code, file, name, entry]: readonly string[]): string | undefined {
  if (!code?.includes('not found: build first')) return undefined;
  return name === file ? entry : `${file}/${name}`;
}
