import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectKey, projectRoot } from '../agents/project-root.ts';
import { findAgents } from '../agents/registry.ts';
import { CodedError, systemCode } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import type { LogEvent } from '../launcher/log-event.ts';
import { logFiles } from '../launcher/log-file.ts';
import { entriesNamed, notRegistered, readInventory } from './inventory.ts';

const POLL_MS = 200;

export interface LogsRequest {
  name: string;
  /** Only what happened in these agents. */
  agents?: readonly string[];
}

/** Reads a server's log, and each time what has been added to it since. */
export class LogReader {
  /** How far each half has been read, by how it begins: a rotation changes its name, and reuses inodes. */
  private offsets = new Map<string, number>();
  private readonly agents?: string[];
  private readonly projects: (string | undefined)[];

  constructor(
    private readonly request: LogsRequest,
    private readonly host: Host,
  ) {
    this.agents = request.agents && findAgents(request.agents).map(({ id }) => id);
    // Another project's server of this name is another server.
    this.projects = [undefined, projectRoot(host), projectKey(host)];
  }

  /** Throws if there is nothing to read, and never will be. */
  async first(): Promise<LogEvent[]> {
    const events = this.next();
    if (events.length > 0) return events;
    const { name, agents } = this.request;
    const inventory = await readInventory({ agents }, this.host);
    const entries = entriesNamed(name, inventory);
    if (entries.length === 0) throw await notRegistered(name, inventory);
    if (entries.some(({ spec }) => spec?.log)) return [];
    throw new CodedError('no-log', `No log is kept of ${name}.`, {
      hint: 'Register it again with --log, then restart your agent.',
    });
  }

  next(): LogEvent[] {
    const offsets = new Map<string, number>();
    const text = logFiles(this.request.name, this.host).map((file) => this.unread(file, offsets));
    this.offsets = offsets;
    const isWanted = ({ agent, project }: LogEvent): boolean =>
      this.projects.includes(project) && (this.agents?.includes(agent) ?? true);
    // Each launcher writes its events a moment late.
    return text
      .flatMap((half) => half.split('\n').flatMap(eventIn))
      .filter(isWanted)
      .sort((one, other) => Date.parse(one.time) - Date.parse(other.time));
  }

  /** Ends only by throwing, when `signal` aborts. */
  async follow(show: (events: LogEvent[]) => void, { signal }: Context): Promise<never> {
    while (true) {
      await sleep(POLL_MS, undefined, { signal });
      show(this.next());
    }
  }

  private unread(file: string, offsets: Map<string, number>): string {
    let descriptor: number;
    try {
      descriptor = openSync(file, 'r');
    } catch (error) {
      if (systemCode(error) === 'ENOENT') return '';
      throw error;
    }
    const { size } = fstatSync(descriptor);
    const head = Buffer.alloc(64);
    readSync(descriptor, head, { position: 0 });
    const key = head.toString();
    const from = Math.min(this.offsets.get(key) ?? 0, size);
    const bytes = Buffer.alloc(size - from);
    readSync(descriptor, bytes, { position: from });
    closeSync(descriptor);
    const whole = bytes.lastIndexOf('\n') + 1;
    offsets.set(key, from + whole);
    return bytes.toString('utf8', 0, whole);
  }
}

/** A kill or a full disk may have cut a line short. */
function eventIn(line: string): LogEvent[] {
  try {
    const event = JSON.parse(line);
    return typeof event.time === 'string' && typeof event.agent === 'string' ? [event] : [];
  } catch {
    return [];
  }
}
