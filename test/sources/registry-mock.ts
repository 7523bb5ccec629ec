import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';

const OFFICIAL = 'io.modelcontextprotocol.registry/official';

type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;
type Row = {
  server: { name: string; version: string };
  status: string;
  message?: string;
  at: number;
};

/** The reading half of the registry's API on loopback, and files beside it. */
export async function startRegistry() {
  const rows: Row[] = [];
  const files = new Map<string, string | Uint8Array>();
  const requests: IncomingMessage[] = [];
  /** Each answers one request, in turn. `undefined` lets one through. */
  const faults: (Handler | undefined)[] = [];
  const latest = new Map<string, Row | undefined>();
  const recordOf = (row: Row) => ({
    server: row.server,
    _meta: {
      [OFFICIAL]: {
        status: row.status,
        statusMessage: row.message,
        isLatest: latest.get(row.server.name) === row,
      },
    },
  });

  function answer({ pathname, searchParams: query }: URL) {
    const [, , , name, , version] = pathname.split('/').map(decodeURIComponent);
    const since = Date.parse(query.get('updated_since') ?? '') || 0;
    const wanted = version ?? query.get('version');
    const found = rows.filter(
      (row) =>
        (row.status !== 'deleted' || since || query.has('include_deleted')) &&
        row.at >= since &&
        (!name || row.server.name === name) &&
        (wanted === 'latest'
          ? latest.get(row.server.name) === row
          : !wanted || row.server.version === wanted),
    );
    if (!pathname.startsWith('/v0.1/servers') || (name && found.length === 0)) return undefined;
    if (version) return recordOf(found[0]!);
    const start = Number(query.get('cursor'));
    const end = start + Number(query.get('limit') ?? 30);
    const metadata = { nextCursor: end < found.length ? String(end) : undefined };
    return { servers: found.slice(start, end).map(recordOf), metadata };
  }

  const server = createServer((request, response) => {
    requests.push(request);
    const fault = faults.shift();
    if (fault) return void fault(request, response);
    const url = new URL(request.url!, 'http://127.0.0.1');
    if (files.has(url.pathname)) return void response.end(files.get(url.pathname));
    const body = answer(url);
    if (!body) return void response.writeHead(404).end('{"title":"Not Found"}');
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(JSON.stringify(body)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    requests,
    faults,
    publish(entry: { name: string; version?: string; [field: string]: unknown }, at = Date.now()) {
      const row = { server: { version: '1.0.0', ...entry }, status: 'active', at };
      rows.push(row);
      latest.set(entry.name, row);
    },
    mark(name: string, version: string, status: string, message?: string) {
      const own = rows.filter(({ server }) => server.name === name);
      const row = own.find(({ server }) => server.version === version);
      Object.assign(row!, { status, message, at: Date.now() });
      latest.set(name, own.filter((it) => it.status !== 'deleted').at(-1));
    },
    /** Returns the file's URL. */
    serve(path: string, content: string | Uint8Array) {
      files.set(path, content);
      return url + path;
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export const replying =
  (status: number, body = '', headers = {}): Handler =>
  (_, response) =>
    response.writeHead(status, headers).end(body);
