/** All of stdin, or nothing once it is longer than `mostBytes`. */
export async function readStdin(
  mostBytes: number,
  signal: AbortSignal | undefined,
): Promise<Buffer | undefined> {
  const { stdin } = process;
  signal?.addEventListener('abort', () => stdin.destroy());
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > mostBytes) return undefined;
  }
  return Buffer.concat(chunks);
}
