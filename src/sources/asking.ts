import type { Context } from '../core/host.ts';
import { askOpenQuestions } from './answers.ts';
import type { Source, SourceRequest } from './types.ts';

/** Makes servers, asks what they leave open, and makes them again with the answers. */
export async function withAnswers<Made extends Source | Source[]>(
  request: SourceRequest,
  context: Context,
  make: (request: SourceRequest) => Promise<Made>,
): Promise<Made> {
  const made = await make(request);
  const answers = await askOpenQuestions([made].flat() as Source[], request, context);
  return answers.size > 0 ? make({ ...request, answers }) : made;
}
