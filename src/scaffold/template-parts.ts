import type { Context } from '../core/host.ts';
import { MANIFEST_FILE } from '../core/project.ts';
import type { Addon, AddonOptions, AddonTarget } from './addon.ts';
import { type Piece, toPiece } from './assemble.ts';
import { assertSafePath } from './files.ts';
import { layersFor, readLayer } from './layers.ts';
import { type Choices, featuresOf, variablesFor } from './variables.ts';

/** The layers that `choices` call for, less those that a project with `earlier` has already. */
export function layerPieces(choices: Choices, earlier?: Choices): Piece[] {
  const present = earlier ? layersFor(featuresOf(earlier)) : [];
  const variables = variablesFor(choices);
  return layersFor(featuresOf(choices))
    .filter((layer) => !present.includes(layer))
    .flatMap(readLayer)
    .map((file) => toPiece(file, variables));
}

export function manifestPiece(data: object): Piece {
  return { kind: 'part', path: MANIFEST_FILE, data };
}

/** What add-ons bring beyond their layers. */
export async function computedPieces(
  addons: Addon[],
  options: AddonOptions,
  target: AddonTarget,
  context: Context,
): Promise<{ pieces: Piece[]; notes: string[] }> {
  const pieces: Piece[] = [];
  const notes: string[] = [];
  for (const addon of addons) {
    const output = (await addon.compute?.(options, target, context)) ?? {};
    pieces.push(manifestPiece({ addons: [addon.id] }));
    if (output.variables) pieces.push(manifestPiece({ variables: output.variables }));
    for (const file of output.files ?? []) {
      assertSafePath(file.path);
      pieces.push({ kind: 'whole', ...file });
    }
    notes.push(...(output.notes ?? []));
  }
  return { pieces, notes };
}
