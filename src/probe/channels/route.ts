import { once } from 'node:events';
import type { Agent, AgentOptions } from 'node:http';
import { connect } from 'node:net';
import { systemCode } from '../../core/errors.ts';
import type { Environment } from '../../core/host.ts';
import { errorFinding, type Finding } from '../findings.ts';
import { isLocal, networkFinding } from '../rules/start.ts';

const LOOPBACK_WAIT_MS = 1000;

/** The proxy that the environment names for a URL. This machine is always reached directly. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const setting = (name: string): string => env[name] || env[name.toUpperCase()] || '';
  const proxy = setting(`${url.protocol.slice(0, -1)}_proxy`);
  if (!proxy || isLocal(url.href)) return undefined;
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const names = [`.${url.hostname}`, `.${url.hostname}:${port}`];
  const isExempt = (rule: string): boolean =>
    rule === '*' || names.some((name) => name.endsWith(`.${rule.replace(/^\*?\./, '')}`));
  const rules = setting('no_proxy')
    .toLowerCase()
    .split(/[\s,]+/);
  if (rules.filter(Boolean).some(isExempt)) return undefined;
  return URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`) ?? undefined;
}

/** `signal` ends a connection that the proxy has not answered yet. */
export async function proxyAgent(
  url: URL,
  proxy: URL,
  options: AgentOptions & { signal: AbortSignal },
): Promise<Agent> {
  return url.protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
}

/** Why a request got no response. */
export async function unreachable(url: URL, error: unknown, proxy?: URL): Promise<Finding> {
  const isRefused = systemCode(error) === 'ECONNREFUSED';
  if (proxy && /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN)$/.test(systemCode(error) ?? '')) {
    const hint = `Correct ${url.protocol.slice(0, -1).toUpperCase()}_PROXY, or add ${url.hostname} to NO_PROXY.`;
    return errorFinding('start-failed', `The proxy ${proxy.host} cannot be reached.`, hint);
  }
  const other = url.hostname === '[::1]' ? '127.0.0.1' : '[::1]';
  if (isRefused && isLocal(url.href) && url.port && (await listens(other, url.port))) {
    return errorFinding(
      'start-failed',
      `The connection to ${url.host} was refused: that port is open on ${other} only.`,
      `Write ${other} in the URL, or have the server listen on ${url.hostname}.`,
    );
  }
  return networkFinding(url, error);
}

async function listens(hostname: string, port: string): Promise<boolean> {
  const socket = connect(Number(port), hostname.replace(/[[\]]/g, ''));
  const opened = once(socket, 'connect', { signal: AbortSignal.timeout(LOOPBACK_WAIT_MS) });
  return opened
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
