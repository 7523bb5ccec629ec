import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { asCodedError, type CodedError } from '../core/errors.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { withLock } from '../system/lock.ts';
import type { Installation, Preferences, Presence } from './installation.ts';

export interface State {
  kind: 'starting' | 'active' | 'disabled' | 'needs-setup';
  presence?: Presence;
  /** Why the last step failed, wholly or for some agents. */
  failure?: CodedError;
}

export type Step = 'setUp' | 'enable' | 'disable' | 'refresh';

/** Runs one step at a time, across windows, and returns the state after it. */
export class Controller {
  state: State = { kind: 'starting' };
  private queue: Promise<unknown> = Promise.resolve();
  private readonly installation: Installation;
  private readonly preferences: () => Preferences;
  /** Records Disable where no agent has an entry to switch off. */
  private readonly disabledMarker: string;

  constructor(installation: Installation, preferences: () => Preferences, storageFolder: string) {
    this.installation = installation;
    this.preferences = preferences;
    this.disabledMarker = join(storageFolder, 'disabled');
  }

  /** Never rejects: a failure is part of the state. */
  run(step: Step): Promise<State> {
    const next = this.queue.then(async () => {
      let failure = step === 'refresh' ? this.state.failure : undefined;
      try {
        if (step !== 'refresh') await withLock(this.disabledMarker, () => this.perform(step));
      } catch (error) {
        failure = asCodedError(error);
      }
      this.state = await this.read(failure);
      return this.state;
    });
    this.queue = next;
    return next;
  }

  private async perform(step: Step): Promise<void> {
    if (step === 'disable') {
      writeAtomically(this.disabledMarker, '');
      await this.installation.disable();
    } else if (step === 'enable') {
      rmSync(this.disabledMarker, { force: true });
      await this.installation.enable(this.preferences);
    } else {
      const presence = await this.installation.presence();
      if (!this.isDisabled(presence))
        await this.installation.setUpIfNeeded(presence, this.preferences);
    }
  }

  private isDisabled({ on, off }: Presence): boolean {
    return on.length === 0 && (off.length > 0 || existsSync(this.disabledMarker));
  }

  /** The agents' files decide, so that a change made elsewhere shows here. */
  private async read(failure?: CodedError): Promise<State> {
    try {
      const presence = await this.installation.presence();
      if (this.isDisabled(presence)) return { kind: 'disabled', presence, failure };
      return { kind: presence.stale ? 'needs-setup' : 'active', presence, failure };
    } catch (error) {
      return { kind: 'needs-setup', failure: failure ?? asCodedError(error) };
    }
  }
}
