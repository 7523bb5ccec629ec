import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { CodedError, systemCode } from '../core/errors.ts';

const PATH = '/callback';

/** Where the browser returns to, for one sign-in. */
export interface Callback {
  url: string;
  state: string;
  /** The query of the first redirect that carries `state`. */
  query: Promise<URLSearchParams>;
  /** Takes the address that a browser was sent to, and says whether it is this sign-in's. */
  accept(address: string): boolean;
  close(): void;
}

/** Listens on loopback. Without a `port` it takes a free one, so that sign-ins never collide. */
export async function openCallback(port?: number): Promise<Callback> {
  const state = randomBytes(24).toString('base64url');
  let resolve: (query: URLSearchParams) => void;
  const query = new Promise<URLSearchParams>((it) => {
    resolve = it;
  });

  function accept(address: string): boolean {
    const url = URL.parse(address.trim(), 'http://127.0.0.1');
    if (url?.pathname !== PATH || url.searchParams.get('state') !== state) return false;
    resolve(url.searchParams);
    return true;
  }

  // Any page can send a browser here, so a wrong request neither ends the wait nor is echoed.
  const server = createServer((request, response) => {
    const isOurs = accept(request.url ?? '');
    response
      .writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' })
      .end(
        isOurs
          ? 'You can close this tab and return to the terminal.'
          : 'This is not the sign-in that mcp-install is waiting for.',
      );
  });
  await once(server.listen(port ?? 0, '127.0.0.1'), 'listening').catch((cause) => {
    if (systemCode(cause) !== 'EADDRINUSE') throw cause;
    throw new CodedError('port-taken', `The callback port ${port} is in use.`, {
      hint: 'Finish the other sign-in, or stop the program that has the port.',
    });
  });
  // Providers' guides have a fixed port registered under the name localhost.
  const host = port ? `localhost:${port}` : `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `http://${host}${PATH}`,
    state,
    query,
    accept,
    close: () => server.close().closeAllConnections(),
  };
}
