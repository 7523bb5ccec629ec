import { devNull } from 'node:os';
import { GIT_INSPECTIONS } from './git-inspections.ts';
import { type Inspection, NO_OPERAND } from './inspection.ts';
import { checkNpmrc, checkWorkspaceFile, unlessProjectSets } from './project-files.ts';

/** No other host's `HOST/OWNER/REPO` or URL, which would send a token to that host. */
const ON_GITHUB = /^(https:\/\/github\.com\/[\w./#-]+|(?!git@)(?!.*\/.*\/).*)$/s;
const NAME_OR_TEMPLATE = /^[\w{][\w {}.,:=/*\\-]*$/;
/** JMESPath, but no `@file` or `file://`. */
const NAME_OR_QUERY = /^(?!.*:\/\/)[\p{L}\p{N}[{][\p{L}\p{N} _.,:=!/*[\]{}()?'`|-]*$/u;
const BUCKET = /^(s3:\/\/.*|[\w-]+)$/;
/** No git or file specifier, which npm would clone or open. */
const PACKAGE = /^(?!.*\.(tgz|tar(\.gz)?)$)(@[\w.-]+\/)?\w[\w.-]*(@[\w^~<>=*][\w.^~<>=* -]*)?$/i;

const DOCKER_LIST = '-q --quiet -f --filter';
const GH_ITEM = '-R --repo --json';
const GH_PAGE = `${GH_ITEM} -L --limit`;
const GH_LIST = `${GH_PAGE} -s --state -A --author -a --assignee -l --label -S --search`;
const HELM = '-n --namespace -o --output --kube-context';
const KUBE = '-n --namespace --context';
const KUBE_LIST = `${KUBE} -A --all-namespaces --no-headers`;

function aws(command: string, flags = ''): Inspection {
  return { command, flags: `--profile --region --output --query ${flags}`, operand: NAME_OR_QUERY };
}

function az(command: string, flags = ''): Inspection {
  return { command, flags: `-o --output --subscription --query ${flags}`, operand: NAME_OR_QUERY };
}

function docker(command: string, flags = ''): Inspection {
  return { command, flags: `--format ${flags}`, operand: NAME_OR_TEMPLATE };
}

function gcloud(command: string): Inspection {
  const choices = { '--format': ['json', 'yaml', 'text'] };
  return { command, flags: '--filter --limit --project', choices };
}

function gh(command: string, flags: string): Inspection {
  return { command, flags, operand: ON_GITHUB, readsProject: true };
}

function npmProject(command: string, flags = ''): Inspection {
  // A project's .npmrc can name a registry to send tokens to, and folders to write in.
  const forced = ['--offline', '--no-update-notifier', '--no-timing', '--logs-max=0'];
  forced.push(`--cache=${devNull}`, `--logs-dir=${devNull}`);
  return { command, flags, operand: PACKAGE, forced, readsProject: true, check: checkNpmrc };
}

function npmRegistry(command: string): Inspection {
  const check = unlessProjectSets('.npmrc', /^[^#;\n]*registry["']?\s*=/m, 'a registry');
  return { command, flags: '--json', operand: PACKAGE, check };
}

function dotnetSdk(command: string): Inspection {
  return { command, check: unlessProjectSets('global.json', /"sdk"/, 'an SDK') };
}

export const INSPECTIONS: Record<string, Inspection[]> = {
  // Lambda functions, task definitions and stacks are described with their secrets.
  aws: [
    aws('sts get-caller-identity'),
    { command: 'configure list-profiles' },
    {
      command: 's3 ls',
      flags: '--profile --region --recursive --human-readable --summarize',
      operand: BUCKET,
    },
    aws('ec2 describe-instances', '--filters --instance-ids --max-items'),
    ...['regions', 'vpcs', 'subnets', 'security-groups', 'volumes'].map((kind) =>
      aws(`ec2 describe-${kind}`, '--filters'),
    ),
    ...[
      'cloudformation list-stacks',
      'dynamodb list-tables',
      'ecr describe-repositories',
      'ecs list-clusters',
      'eks list-clusters',
      'iam list-roles',
      'iam list-users',
      'logs describe-log-groups',
      'rds describe-db-instances',
      's3api list-buckets',
    ].map((command) => aws(command, '--max-items')),
  ],
  az: [
    az('version'),
    az('account show'),
    az('account list'),
    az('group list', '--tag'),
    az('group show', '-n --name'),
    az('resource list', '-g --resource-group --resource-type --tag'),
    ...['acr', 'aks', 'keyvault', 'network vnet', 'storage account', 'vm'].map((kind) =>
      az(`${kind} list`, '-g --resource-group'),
    ),
  ],
  // logs, inspect, history and top print a container's output, environment or arguments.
  docker: [
    docker('version'),
    ...['ps', 'container ls'].map((it) =>
      docker(it, `${DOCKER_LIST} -a --all -n --last -s --size`),
    ),
    ...['images', 'image ls'].map((it) => docker(it, `${DOCKER_LIST} -a --all --digests`)),
    docker('network ls', DOCKER_LIST),
    docker('volume ls', DOCKER_LIST),
    docker('compose ls', '-a --all'),
    docker('stats --no-stream', '-a --all'),
    docker('system df'),
    { command: 'context show' },
    { command: 'port' },
  ],
  // Whatever opens a project, such as `list package`, runs its MSBuild targets.
  dotnet: [
    dotnetSdk('--version'),
    dotnetSdk('--info'),
    { command: '--list-sdks' },
    { command: '--list-runtimes' },
    { command: 'tool list --global' },
    { command: 'tool list -g' },
  ],
  gcloud: [
    gcloud('version'),
    gcloud('auth list'),
    gcloud('projects list'),
    gcloud('projects describe'),
    gcloud('services list'),
    gcloud('config configurations list'),
    { command: 'config get project' },
    { command: 'config get-value project' },
    // As tables only: the other formats have start-up scripts, keys and environments.
    ...['compute instances', 'container clusters', 'run services', 'sql instances'].map((kind) => ({
      command: `${kind} list`,
      flags: '--limit --project --region',
    })),
  ],
  gh: [
    gh('pr list', `${GH_LIST} -B --base -H --head -d --draft`),
    gh('pr view', `${GH_ITEM} -c --comments`),
    gh('pr diff', '-R --repo --name-only --patch'),
    gh('pr checks', `${GH_ITEM} --required`),
    gh('pr status', GH_ITEM),
    gh('issue list', `${GH_LIST} -m --milestone`),
    gh('issue view', `${GH_ITEM} -c --comments`),
    gh('issue status', GH_ITEM),
    gh('run list', `${GH_PAGE} -b --branch -s --status --workflow --commit`),
    // Never --log, which has whatever a job printed.
    gh('run view', `${GH_ITEM} -j --job -v --verbose`),
    gh('workflow list', `${GH_PAGE} -a --all`),
    gh('release list', GH_PAGE),
    gh('release view', GH_ITEM),
    gh('label list', GH_PAGE),
    gh('repo view', '--json'),
    gh('repo list', '--json -L --limit'),
    gh('search issues', `${GH_PAGE} --owner --state --author --label`),
    gh('search prs', `${GH_PAGE} --owner --state --author --label`),
    gh('search repos', '--json -L --limit --owner --language'),
  ],
  git: GIT_INSPECTIONS,
  // status and get print a release's notes and values, which often hold passwords.
  helm: [
    { command: 'version', flags: '--short' },
    ...['list', 'ls'].map((command) => ({
      command,
      flags: `${HELM} -A --all-namespaces -a --all -q --short --failed --pending`,
    })),
    { command: 'history', flags: `${HELM} --max` },
    { command: 'search repo', flags: '-o --output -l --versions' },
  ],
  // describe and logs print a pod's environment and output.
  kubectl: [
    { command: 'version', flags: '--client -o --output' },
    { command: 'config current-context' },
    { command: 'config get-contexts' },
    { command: 'config get-clusters' },
    {
      command: 'get',
      flags: `${KUBE_LIST} -l --selector --field-selector --show-labels`,
      // Every other format can print a secret, or a password in a pod's environment.
      choices: {
        '-o': ['wide', 'name'],
        '--output': ['wide', 'name'],
        '--sort-by': ['.metadata.name', '.metadata.creationTimestamp', '.lastTimestamp'],
      },
    },
    { command: 'events', flags: `${KUBE_LIST} --for --types` },
    { command: 'top', flags: `${KUBE_LIST} -l --selector --containers --sort-by` },
    { command: 'rollout history', flags: KUBE },
    { command: 'auth can-i', flags: `${KUBE} --list` },
    { command: 'explain', flags: '--context --recursive' },
    { command: 'api-resources', flags: '--context --namespaced --api-group' },
    { command: 'api-versions', flags: '--context' },
    { command: 'cluster-info', operand: NO_OPERAND },
  ],
  node: [{ command: '-v' }],
  // outdated and audit would send the user's tokens to a registry that the project names.
  npm: [
    { command: '-v' },
    ...['view', 'info', 'show', 'search'].map(npmRegistry),
    ...['ls', 'list'].map((command) =>
      npmProject(command, '--json -a --all --depth --omit -g --global --workspace --workspaces'),
    ),
    ...['explain', 'why', 'pkg get'].map((command) => npmProject(command, '--json')),
    ...['root', 'prefix'].map((command) => npmProject(command, '-g --global')),
  ],
  // validate, plan, show and state start the project's providers or print its secrets.
  terraform: [
    { command: 'version', flags: '-json' },
    { command: 'workspace show', readsProject: true, check: checkWorkspaceFile },
    { command: 'fmt -check', flags: '-recursive', forced: ['-write=false'], readsProject: true },
  ],
};
