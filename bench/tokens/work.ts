import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import type { ScriptedCall } from '../../providers/scripted/index.js';
import type { Play } from './model.js';

/** How one contender's tools are called. */
export interface Calls {
  read(path: string): ScriptedCall;
  edit(path: string, before: string, after: string): ScriptedCall;
  run(command: string): ScriptedCall;
}

export interface Work {
  readonly files: Readonly<Record<string, string>>;
  readonly task: string;
  /** The files that the work changes, as they must be afterwards. */
  readonly edited?: Readonly<Record<string, string>>;
  /** Ends with `DONE` if every result was what it should be. */
  play(calls: Calls): Play;
}

export const DONE = 'All done.';
const ROUNDS = 100;
const SOURCES = join(import.meta.dirname, 'node_modules/ai/src');

/** Prints what a verbose test runner would, with one failure in the middle. */
const TEST_RUNNER = `const count = Number(process.argv[2]);
const verbs = ['returns', 'rejects', 'streams', 'retries', 'keeps', 'merges', 'reports'];
const things = ['the usage', 'an empty prompt', 'tool results in order', 'a partial object', 'provider warnings'];
for (let n = 0; n < count; n++) {
  if (n % 12 === 0) console.log('PASS src/module-' + n / 12 + '.test.ts');
  console.log('    ✓ ' + verbs[n % 7] + ' ' + things[n % 5] + ' in case ' + n + ' (' + ((n * 37) % 90) + ' ms)');
  if (n === count >> 1) console.log('FAIL src/retry.test.ts\\n  Expected: 3\\n  Received: 2\\n' + '    at retry (src/retry.ts:41:9)\\n'.repeat(12));
}
console.log('Tests: 1 failed, ' + count + ' passed');`;

/**
 * Ten times over: a search, four reads, three edits, the tests of one file and the whole suite. The files are real
 * TypeScript, of up to `largest` characters. Where a note stands in for something, the model pays a round to get it.
 */
export function coding(largest: number, suiteTests: number): Work {
  const sources = globSync('**/*.ts', { cwd: SOURCES, ignore: '**/*.test*.ts' })
    .sort()
    .map((path) => [`src/${path}`, readFileSync(join(SOURCES, path), 'utf8')] as const)
    .filter(([, text]) => text.length > largest / 10 && text.length <= largest);
  const chosen = Array.from({ length: 40 }, (_, n) => sources[Math.floor((n * sources.length) / 40)] ?? ['', '']);
  const files = Object.fromEntries(chosen.map(([path, text]) => [path, `// Revision 1\n${text}`]));
  const paths = Object.keys(files);
  const change = `// Revision 2\n${'const attempts = Math.min(options.maxRetries ?? 2, limit);\n'.repeat(6)}`;

  return {
    files: { ...files, 'test.js': TEST_RUNNER },
    edited: Object.fromEntries(chosen.flatMap(([path, text], n) => (n % 4 === 0 ? [] : [[path, change + text]]))),
    task: 'Make retries count their attempts in the same way everywhere, and get the tests to pass.',
    *play({ read, edit, run }) {
      const step = (call: ScriptedCall): { text: string; calls: ScriptedCall[] } => ({
        text: 'Now the next step.',
        calls: [call],
      });
      for (let block = 0; block < ROUNDS / 10; block++) {
        const four = paths.slice(block * 4, block * 4 + 4);
        const [matches = ''] = yield step(run(`grep -n "export" ${four.join(' ')}`));
        if (!matches.includes('export') || matches.includes('[Cut')) return 'The search was not seen whole.';
        for (const path of four) {
          const [text = ''] = yield step(read(path));
          if (!text.includes(String(files[path]).trim())) return `${path} was not read whole.`;
        }
        for (const path of four.slice(1)) yield step(edit(path, '// Revision 1\n', change));
        for (const count of [30, suiteTests]) {
          let [log = ''] = yield step(run(`node test.js ${count}`));
          const id = /result_read\(\{"id":"(.*?)"/.exec(log)?.[1];
          if (id) [log = ''] = yield step({ name: 'result_read', arguments: { id, query: 'FAIL ' } });
          if (!log.includes('Received: 2')) return 'The failure was not seen.';
        }
      }
      return DONE;
    },
  };
}

const ORDERS = Array.from({ length: 200 }, (_, n) => ({
  id: `order-${1000 + n}`,
  customer: { name: `Customer ${n}`, email: `customer${n}@example.com`, city: ['Lyon', 'Porto', 'Graz'][n % 3] },
  items: [1, 2, 3].map((line) => ({ sku: `SKU-${n * 7 + line}`, quantity: line, note: 'Standard delivery' })),
  amount: (n * 7919) % 1000,
}));
const TOTAL = ORDERS.reduce((sum, { amount }) => sum + amount, 0);
const SCRIPT = `let total = 0;
for (const path of (await tools.fs_glob({ pattern: 'orders/*.json' })).value)
  total += JSON.parse((await tools.fs_read_file({ path })).content).amount;
return total;`;

/** Adds up a field of 200 files: with a script, or else with plain calls, 50 a round. */
export function adding(withScript: boolean): Work {
  const files = Object.fromEntries(ORDERS.map((order) => [`orders/${order.id}.json`, JSON.stringify(order, null, 2)]));
  return {
    files,
    task: 'Add up the amount of every order in orders/.',
    *play({ read, run }) {
      let total = 0;
      if (withScript) total = Number(yield { calls: [{ name: 'code_run', arguments: { code: SCRIPT } }] });
      else {
        yield { calls: [run('ls orders')] };
        for (let from = 0; from < ORDERS.length; from += 50) {
          const texts = yield {
            calls: Object.keys(files)
              .slice(from, from + 50)
              .map(read),
          };
          for (const text of texts) total += Number(/"amount": (\d+)/.exec(text)?.[1]);
        }
      }
      return total === TOTAL ? DONE : `The total is not ${total}.`;
    },
  };
}
