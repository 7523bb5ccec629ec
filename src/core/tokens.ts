const BYTES_PER_TOKEN = 4;

/** About what a text costs a model. Each model has a tokenizer of its own, so none is exact. */
export function estimateTokens(text: string): number {
  return Math.round(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}
