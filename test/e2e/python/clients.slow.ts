import { describe } from 'vitest';
import { CLIENTS } from '../../contract/clients.ts';
import { inputCases, resourceAndPromptCases, toolCases } from '../../contract/feature-cases.ts';
import { sharedCases, stressCases } from '../../contract/shared-cases.ts';
import { usePythonProject } from './support.ts';

const { onStdio, overHttp } = usePythonProject();
const sample = {
  name: 'orders_calc_refund',
  args: { order_id: 'ORD-1024', ratio: 0.3 },
  gives: { refund_amount: 384 },
};

describe.each([
  { transport: 'stdio', target: onStdio, sample },
  { transport: 'http', target: overHttp, sample },
] as const)('on $transport', (subject) => {
  describe.each(CLIENTS)('$label', (kind) => {
    const session = sharedCases(subject, kind);
    stressCases(subject, kind, session);
    toolCases(session);
    inputCases(subject, kind, session);
    resourceAndPromptCases(subject, kind, session);
  });
});
