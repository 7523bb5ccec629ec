import { usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { nameOfPackage } from '../core/names.ts';
import type { Value } from '../core/values.ts';
import { findProgram } from '../system/programs.ts';
import { earlierInstallations } from './kept-answers.ts';
import { programOf } from './program.ts';
import { commandSpec, serverAsItIs } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

/** `[HOST[:PORT]/]PATH[:TAG][@DIGEST]`. */
const IMAGE =
  /^([A-Za-z\d][A-Za-z\d.-]*(:\d+)?\/)?[a-z\d][a-z\d._-]*(\/[a-z\d][a-z\d._-]*)*(:\w[\w.-]{0,127})?(@sha(256|512):[\da-f]{64,128})?$/;

export interface Image {
  image: string;
  /** Default: derived from the image. */
  name?: string;
  /** For the engine. */
  flags?: Value[];
  /** For the server. */
  args?: Value[];
  env?: Record<string, Value>;
}

/** A committed entry must not depend on what this machine happens to have. */
export function containerEngine({ scope }: SourceRequest, host: Host): string | undefined {
  return scope === 'project' ? 'docker' : ['docker', 'podman'].find((it) => findProgram(it, host));
}

/** A container is handed its variables by name, so that no value shows in the list of processes. */
export function fromImage(
  { image, name: derived, flags = [], args = [], env = {} }: Image,
  request: SourceRequest,
  host: Host,
): Source {
  if (!IMAGE.test(image)) {
    const hint = 'Give one such as docker:ghcr.io/acme/server:1.2.0.';
    throw usageError('bad-image', `"${image}" is not the name of a container image.`, hint);
  }
  const { id } = programOf(['docker', 'run', image]);
  const name = request.name ?? derived ?? nameOfPackage(id);
  const variables = [
    ...Object.keys({ ...env, ...request.env }),
    ...passedBefore(name, id, request, host),
  ];
  const passed = [...new Set(variables)].sort().flatMap((variable) => ['-e', variable]);
  const engine = containerEngine(request, host) ?? 'docker';
  const words = [engine, 'run', '-i', '--rm', ...passed, ...flags, image, ...args];
  return { ...serverAsItIs(name, { ...commandSpec(words), env }, request, host), kind: 'image' };
}

/** An entry keeps its variables when it is registered again, and they must still reach the container. */
function passedBefore(name: string, id: string, request: SourceRequest, host: Host): string[] {
  return earlierInstallations(name, request, host)
    .flatMap(({ entries = {} }) => Object.values(entries))
    .flatMap(({ start = [] }) => (programOf(start).id === id ? [start] : []))
    .flatMap((start) => start.filter((word, at) => start[at - 1] === '-e' && /^\w+$/.test(word)));
}
