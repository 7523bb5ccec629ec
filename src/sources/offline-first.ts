// uvx asks the index at every start, even for an exact version that it has, and has no flag like
// npx's --prefer-offline. So a project's entry first checks whether the cache will do.

const CHECK = [
  'import os,subprocess,sys',
  'line=sys.argv[1:]',
  "n=next(i for i in range(1,len(line))if line[i][0]!='-')",
  "flags=[w for w in line[1:n]if w!='--from']",
  "trial=['uvx','--offline',*flags,'--from',line[n],'python','-c','']",
  "cached=not subprocess.run(trial,input=b'',capture_output=True).returncode",
  "line[1:1]=['--offline']*cached",
  // Windows has no exec that keeps the process, and the agent watches this one.
  "sys.exit(subprocess.call(line))if os.name=='nt'else os.execvp('uvx',line)",
].join(';');

/** It needs uv alone, as the uvx command that follows it does. */
export const OFFLINE_FIRST = ['uv', 'run', '--no-project', '--no-config', 'python', '-Ic', CHECK];

/** The uvx command behind `OFFLINE_FIRST`, or the words as they are. */
export function withoutOfflineFirst<Word>(words: readonly Word[]): readonly Word[] {
  const isWrapped = OFFLINE_FIRST.every((word, at) => word === words[at]);
  return isWrapped ? words.slice(OFFLINE_FIRST.length) : words;
}
