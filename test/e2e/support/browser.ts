import { chmodSync } from 'node:fs';
import { chromium } from 'playwright-core';
import type { Sandbox } from '../../support/sandbox.ts';
import type { Loopback } from './loopback.ts';
import { debianTool } from './tools.ts';

/** Chromium, in a throwaway home, with `network` as its only one. */
export async function openBrowser(sandbox: Sandbox, network: Loopback) {
  const browserFile = await debianTool('chromium', '/usr/bin/chromium');
  const inside = await network.start('sh', ['-c', 'echo $$; exec sleep infinity']);
  const wrapper = sandbox.write(
    '~/chromium',
    `#!/bin/sh\nexec nsenter -t ${inside} -n ${browserFile} "$@"\n`,
  );
  chmodSync(wrapper, 0o755);
  return chromium.launch({ executablePath: wrapper, env: sandbox.env });
}
