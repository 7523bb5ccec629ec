import { expect, test } from 'vitest';
import { INSPECTIONS } from '../../src/commands/inspections.ts';
import { authorize } from '../../src/commands/policy.ts';
import type { Access } from '../../src/commands/settings.ts';

// These only decide: no program is started.

function decide(line: string, access: Access = 'inspect') {
  const [cli = '', ...args] = line.split(' ');
  const programs = new Map(Object.keys(INSPECTIONS).map((name) => [name, access]));
  return authorize({ programs, where: 'config.json', timeoutMs: 1, usageLog: '' }, cli, args);
}

test.for([
  'node --version',
  'GIT.exe status --short',
  'git log --oneline -5 --format=%h main..HEAD -- src',
  'git diff HEAD~1 -U10',
  'npm.cmd view @scope/name@1.2.3 version',
  'gh pr list -R owner/repo --json number,title',
  'kubectl get pods -n default -o wide',
  'aws s3 ls s3://bucket/logs/',
  'docker ps -a --format {{.Names}}',
  'az group list --output table',
  'aws ec2 describe-instances --query Reservations[].Instances[].InstanceId',
  'gh pr view https://github.com/owner/repo/pull/1',
  'kubectl get events -owide --sort-by .lastTimestamp',
  'docker ps -aq',
  'npm why zod',
])('allows %s', (line) => {
  expect(decide(line).inspection).toBeDefined();
});

test.for([
  'node -e 1',
  'node --version script.js',
  'git -c core.pager=sh log',
  'git log --output=file',
  'git log --outp=file',
  'git log --format --output=file',
  'git diff --ext-diff',
  'git diff /dev/null secret',
  'git diff README.md ../secret',
  'git branch -D main',
  'git branch --show-current --delete main',
  'git remote add name url',
  'git remote -v update',
  'git config user.name Other',
  'git config --list',
  'git stash',
  'git stash list HEAD',
  'git tag -d v1',
  'git grep -nO word',
  'git grep --untracked word',
  'git grep -f file',
  'git blame --contents=file notes',
  'git blame -S file notes',
  'git log -g',
  'git log --format=%G?',
  'git describe --dirty',
  'npm outdated',
  'npm pkg set name=other',
  'docker logs app',
  'docker inspect app',
  'gh run view 1 --log',
  'kubectl logs app',
  'kubectl describe pod app',
  'kubectl cluster-info dump',
  'kubectl get secrets -Aoyaml',
  'helm status app',
  'gcloud compute instances list --format=json',
  'aws lambda list-functions',
  'npm exec cowsay',
  'npm view user/repo',
  'npm view name --registry=https://example.com',
  'docker run alpine',
  'docker ps -H tcp://example.com',
  'gh auth token',
  'gh pr list --jq env',
  'gh pr list -R example.com/owner/repo',
  'kubectl get secrets -o yaml',
  'kubectl get secrets -oyaml',
  'kubectl get secrets --output=json',
  'kubectl get pods --kubeconfig=other',
  'aws s3 ls file://secret',
  'aws sts get-caller-identity --debug',
  'az account get-access-token',
  'az group list --tag @secret',
  'gcloud auth print-access-token',
  'helm get values app',
  'terraform plan',
  'terraform fmt -check -write=true',
  'dotnet run',
])('refuses %s, and says how to open the program', (line) => {
  expect(() => decide(line)).toThrow(/: "all" under "programs" in config\.json/);
  expect(decide(line, 'all').args).toEqual(line.split(' ').slice(1));
});

test.for(['bash', './git', '/usr/bin/git', 'C:\\git.exe', 'constructor'])(
  '%s is not on the list',
  (cli) => {
    expect(() => decide(cli, 'all')).toThrow(/not an allowed program/);
  },
);

test.for([
  ['git branch new-name', 'branch --list new-name'],
  ['git tag new-name', 'tag --list new-name'],
  ['git reflog expire', 'reflog show expire'],
] as const)('%s can only list', ([line, run]) => {
  expect(decide(line).args.join(' ')).toBe(run);
});
