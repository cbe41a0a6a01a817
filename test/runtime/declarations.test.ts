import { readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { launch, ROOT } from '../support/command.js';
import { folder, writeFiles } from '../support/runtime.js';

const PATHS = ['toolpack-runtime', 'toolpack-runtime/plugin', 'toolpack-runtime/kernel'];

const declaring = (path, index) => `import type { Hook } from '${path}';
declare module '${path}' {
  interface Hooks { hook${index}: Hook<'waterfall', { n: number }> }
  interface Services { service${index}: { n: number } }
  interface Collections { items${index}: { name: string } }
}`;

const using = (path) => `import type { Collections, Hooks, PluginContext, Services } from '${path}';
export function setup(ctx: PluginContext): void {
  ${PATHS.map(
    (_, index) => `ctx.tap('hook${index}', ({ n }) => ({ n: n + ctx.use('service${index}').n }));
  ctx.add('items${index}', { name: 'a' });
  let known${index}: [Hooks['hook${index}'], Services['service${index}'], Collections['items${index}']];`,
  ).join('\n')}
  // @ts-expect-error: nobody has declared it
  ctx.use('other');
}`;

const APPLICATION = `import { type } from 'arktype';
import { defineTool, type Message, type ToolContext, Toolpack } from 'toolpack-runtime';
import * as v from 'valibot';
import { z } from 'zod';

interface Shop { refund(userId: string, order: string, amount: number): string }
declare module 'toolpack-runtime' {
  interface RunContext { shop: Shop; userId: string }
}
declare const [sdk, messages, shop, userId]: [Toolpack, Message[], Shop, string];
const [context, output] = [{ shop, userId }, z.object({ reply: z.string() })];

const refund = defineTool({
  name: 'refund', description: 'Refunds an order',
  parameters: z.object({ order: z.string(), amount: z.number() }),
  needsApproval: ({ amount }) => amount > 100,
  execute: ({ order, amount }, { context }) => context.shop.refund(context.userId, order, amount),
});
const first = await sdk.generate({ messages, context: { shop, userId }, output: z.object({ reply: z.string() }), approvals: {} });
const second = await sdk.generate({ messages: [...messages, ...first.messages], context, output, approvals: { [first.pending_approvals[0].id]: true } });
second.output?.reply;

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const is = <Expected,>() => <Actual,>(_value: Actual, ..._same: Same<Actual, Expected> extends true ? [] : [never]) => {};
const named = { name: 'a', description: 'A' };
is<string | undefined>()(second.output?.reply);
is<unknown>()((await sdk.generate('Hi')).output);
is<{ n: number } | undefined>()((await sdk.generate({ messages, output: type({ n: 'number' }) })).output);
is<number[] | undefined>()((await sdk.generate({ messages, output: { type: 'array', items: { type: 'number' } } })).output);
for await (const chunk of sdk.stream({ messages, output })) is<string | undefined>()(chunk.output?.reply);
defineTool({ ...named, parameters: v.object({ n: v.pipe(v.string(), v.transform(Number)) }), execute: ({ n }) => is<number>()(n) });
defineTool({ ...named, parameters: type({ n: 'number' }), execute: ({ n }, { context }) => [is<number>()(n), is<unknown>()(context.other)] });
defineTool({ ...named, parameters: z.object({}), execute: (_args, { context }: ToolContext<Shop>) => is<Shop>()(context) });
await Toolpack.init({ customTools: [refund] });
// @ts-expect-error: it lacks the shop
await sdk.generate({ messages, context: { userId } });
`;

it('merges what is declared through any import path, and takes types from schemas', async () => {
  const tsc = async (cwd, ...args) =>
    (await launch(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), ...args], { cwd })).done;
  const cwd = await folder({
    ...Object.fromEntries(PATHS.map((path, index) => [`declare-${index}.mts`, declaring(path, index)])),
    ...Object.fromEntries(PATHS.map((path, index) => [`use-${index}.mts`, using(path)])),
    'application.mts': APPLICATION,
    'tsconfig.json': {
      compilerOptions: { module: 'nodenext', strict: true, noEmit: true, skipLibCheck: true },
      include: ['*.mts'],
    },
  });
  const installed = join(cwd, 'node_modules/toolpack-runtime');
  await writeFiles(installed, { 'package.json': await readFile(join(ROOT, 'package.json')) });
  await symlink(join(ROOT, 'node_modules'), join(installed, 'node_modules'), 'dir');
  for (const name of ['zod', 'valibot', 'arktype'])
    await symlink(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name), 'dir');
  const emit = ['--project', 'tsconfig.build.json', '--noCheck', '--declarationDir', join(installed, 'dist/types')];
  expect(await tsc(ROOT, ...emit)).toMatchObject({ code: 0, stdout: '' });
  expect(await tsc(cwd)).toMatchObject({ code: 0, stdout: '' });
}, 180_000);
