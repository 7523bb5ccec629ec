import type { Context } from '../core/host.ts';
import { nameOfPackage } from '../core/names.ts';
import { joinValue } from '../core/values.ts';
import type { Origin } from '../state/types.ts';
import { withAnswers } from './asking.ts';
import { download } from './download.ts';
import { showUrl } from './http-get.ts';
import { fromImage } from './image.ts';
import { earlierOrigin, KeptAnswers } from './kept-answers.ts';
import { checkPackage } from './package-runners.ts';
import { packageSource } from './packages.ts';
import { checkedFile } from './registry/checked-package.ts';
import { argumentsOf, remoteSpec, variablesOf } from './registry/inputs.ts';
import {
  chooseOffer,
  type Input,
  type ListedPackage,
  type Offer,
  parseListing,
  unusable,
} from './registry/listing.ts';
import { containerFlags, packageLine } from './registry/runtime-flags.ts';
import { refuseUnlessDeployed, serverAsItIs } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

/** The user's own settings say how these are reached, perhaps through a mirror. */
const PUBLIC_INDEX = /^https:\/\/(\w+\.)?(npmjs\.org|pypi\.org|docker\.io)\/?$/;
const PLAIN_URL = /^https?:\/\/[\w.:[\]-]+(\/[\w.~%+@/-]*)?$/;

/** Makes the server of one offer. It runs again once the user has answered. */
type Maker = (answers: KeptAnswers) => Promise<Source> | Source;

/** What a maker works with. `shown` names the listing in errors. */
interface Job {
  name: string;
  shown: string;
  request: SourceRequest;
  context: Context;
  origin?: Origin;
}

/** A `server.json`, in the one of its ways that suits this machine. With an `origin`, it can be updated. */
export async function fromRegistryEntry(
  json: unknown,
  shown: string,
  request: SourceRequest,
  context: Context,
  origin?: Origin,
): Promise<Source> {
  const { host } = context;
  const listing = parseListing(json, shown);
  const name = request.name ?? nameOfPackage(listing.name);
  const earlier = origin && earlierOrigin(name, origin, request, host);
  const offer = chooseOffer(listing, earlier?.via, request, host);
  if (!offer) {
    const reason =
      'it lists no remote, and no npm, PyPI, container or bundle package that speaks stdio here';
    throw unusable(shown, reason, listing.websiteUrl);
  }
  const make = await makerOf(offer, { name, shown, request, context, origin });
  async function made(whole: SourceRequest, from?: Origin): Promise<[Source, KeptAnswers]> {
    const answers = new KeptAnswers({ ...whole, name }, name, host, from?.answers);
    const source = await make(answers);
    // An answer may refer to a credential, which must not follow a remote to another host.
    return from && from.host !== hostOf(source) ? made(whole) : [source, answers];
  }
  const source = await withAnswers(request, context, async (whole): Promise<Source> => {
    const [server, answers] = await made(whole, earlier?.via === offer.via ? earlier : undefined);
    const chosen = { via: offer.via, host: hostOf(server), link: request.link };
    answers.askAgainFor(server.spec, Boolean(context.ask && !whole.answers));
    return {
      ...server,
      ...answers.outcome(),
      kind: 'registry',
      notes: [...new Set([...answers.notes, ...server.notes])],
      origin: origin && { ...origin, ...chosen, answers: answers.kept },
    };
  });
  // What is still open has been asked.
  return { ...source, questions: [] };
}

function hostOf({ spec }: Source): string | undefined {
  if (spec.transport === 'stdio') return undefined;
  return URL.parse(joinValue(spec.url, () => '0'))?.origin;
}

async function makerOf({ package: listed, remote }: Offer, job: Job): Promise<Maker> {
  const { name, request, context } = job;
  if (remote) {
    return (answers) =>
      serverAsItIs(name, remoteSpec(remote, name, answers, request), answers.rest(), context.host);
  }
  if (listed.registryType === 'mcpb') return bundleMaker(listed, job);
  const base = listed.registryBaseUrl;
  const index = !base || PUBLIC_INDEX.test(base) ? undefined : base;
  if (index && !PLAIN_URL.test(index))
    throw unusable(job.shown, 'its registryBaseUrl is not a plain web address');
  if (listed.registryType !== 'oci') return packageMaker(listed, index, job);
  return (answers) => imageOf(listed, index, answers, job);
}

function secretsAmong(inputs: Input[] = []): Source['variables'] {
  const secrets = inputs.filter(({ isSecret }) => isSecret);
  return Object.fromEntries(secrets.map(({ name }) => [name, { secret: true }]));
}

async function packageMaker(
  listed: ListedPackage,
  base: string | undefined,
  { request, context }: Job,
): Promise<Maker> {
  const { identifier: name, version, fileSha256, environmentVariables } = listed;
  const registry = listed.registryType === 'npm' ? 'npm' : 'pypi';
  const isWhole = registry === 'npm' || /\/\+?simple\/?$/.test(base ?? '');
  const index = isWhole ? base : base?.replace(/\/?$/, '/simple');
  const wanted = checkPackage({ registry, name, version, index });
  const checked = fileSha256 && (await checkedFile(wanted, fileSha256, context));
  // A runner fetches the package for itself, so there the check holds only for today.
  const file = request.link || request.scope === 'project' ? undefined : checked || undefined;
  return async (answers) => {
    const env = variablesOf(environmentVariables, answers);
    const line = packageLine(listed, answers);
    const args = argumentsOf(line.inputs, answers);
    const bin = request.bin ?? line.bin;
    const source = await packageSource(
      { ...wanted, file, bin, args, env },
      answers.rest(),
      context,
    );
    return { ...source, variables: secretsAmong(environmentVariables) };
  };
}

function imageOf(
  listed: ListedPackage,
  index: string | undefined,
  answers: KeptAnswers,
  { context: { host } }: Job,
): Source {
  const { identifier, version, environmentVariables = [] } = listed;
  const at = index && URL.parse(index)?.host;
  const named = at && !identifier.startsWith(`${at}/`) ? `${at}/${identifier}` : identifier;
  const image = version && !/[:@][^/]*$/.test(named) ? `${named}:${version}` : named;
  const { flags, variables } = containerFlags(listed, answers, host);
  // A flag often only hands on a variable that is declared as well.
  const isNew = ({ name, value }: Input): boolean =>
    /^[^{]+$/.test(value ?? '') || !environmentVariables.some((it) => it.name === name);
  const all: Input[] = [...environmentVariables, ...variables.filter(isNew)];
  const inputs = [...new Map(all.map((input) => [input.name, input])).values()];
  const env = variablesOf(inputs, answers);
  const args = argumentsOf(listed.packageArguments, answers);
  const source = fromImage({ image, flags, args, env }, answers.rest(), host);
  return { ...source, variables: secretsAmong(all.filter(({ name = '' }) => name in env)) };
}

async function bundleMaker(
  { identifier, fileSha256 = '' }: ListedPackage,
  { shown, request, context, origin }: Job,
): Promise<Maker> {
  const url = URL.parse(identifier);
  if (!url || !/^https?:$/.test(url.protocol)) throw unusable(shown, 'its bundle has no URL');
  if (!/^[\da-f]{64}$/i.test(fileSha256))
    throw unusable(shown, 'its bundle has no fileSha256 to check it by');
  refuseUnlessDeployed('A bundle runs only once it is unpacked on this machine.', request);
  const { file, sha256 } = await download(url, fileSha256, context);
  const { fromBundle } = await import('./bundle.ts');
  // Any bundle can claim another's name and author, but not its name in a registry.
  const id = origin?.registry && { sourceId: `${origin.source} at ${origin.registry}` };
  const from = { source: showUrl(url), contentId: sha256, ...id };
  return (answers) => fromBundle(file, answers.rest(), context.host, { from, answers });
}
