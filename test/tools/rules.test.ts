import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AGENTS } from '../../src/agents/registry.ts';
import { exactForm } from '../../src/agents/rule-forms.ts';
import { ruleEdits, ruleFor, rulesIn } from '../../src/agents/tool-rules.ts';
import { openDocument } from '../../src/config/document.ts';
import { valueAt } from '../../src/config/tree.ts';
import type { Format } from '../../src/config/types.ts';
import { planRules } from '../../src/install/own-rules.ts';
import type { RulesRecord } from '../../src/state/types.ts';
import { edit } from '../config/in-memory.ts';

const FORMS = AGENTS.flatMap(({ toolRules = {} }) =>
  Object.values(toolRules).flatMap((forms) => exactForm(forms, 'user') ?? []),
);
const names = fc.subarray(['read', 'read_all', 'a-b', 'constructor', '__proto__']);

test("in every form and format, our rules come and go, and the user's stay", async () => {
  const formats = fc.constantFrom<Format>('json', 'toml', 'yaml');
  const cases = fc.tuple(formats, names, fc.array(names, { maxLength: 3 }));
  for (const [seed, form] of FORMS.entries()) {
    for (const [format, mine, rounds] of fc.sample(cases, { seed, numRuns: 4 })) {
      let [text, record]: [string, RulesRecord?] = [''];
      async function reader() {
        const paths = [form.path.slice(0, 1)];
        const { value } = await openDocument({ path: '', format }, Buffer.from(text), paths);
        return (path: any) => valueAt(value, path);
      }
      const add = mine.map((tool) => ruleFor(form, 'demo', tool));
      ({ text } = await edit(format, text, ...ruleEdits(await reader(), [{ add }])));

      for (const tools of [...rounds, []]) {
        const read = await reader();
        const { change, kept } = planRules(read, form, 'demo', tools, record);
        ({ text } = await edit(format, text, ...ruleEdits(read, [change])));
        record = kept;
        const found = rulesIn(await reader(), form, 'demo').map(({ tool }) => tool);
        expect(found.sort(), text).toEqual([...new Set([...mine, ...tools])].sort());
      }
    }
  }
});
