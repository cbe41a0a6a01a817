import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { AbortError } from 'toolpack-runtime';
import { official } from '../mcp/servers.js';
import {
  calling,
  failureOf,
  folder,
  forAllTests,
  gate,
  start,
  startScripted,
  tapping,
  tool,
} from '../support/runtime.js';

const running = (code) => calling('code.run', { code });
const SECRET = 'sk-0123456789abcdef';

describe('a script', () => {
  let sdk;
  const cycle = {};
  cycle.self = cycle;
  const customTools = [
    tool('echo', (args) => args, { effects: ['read'] }),
    tool('save', () => 'saved', { effects: ['write'] }),
    tool('key', () => ({ key: SECRET })),
    tool('cycle', () => ({ type: 'tool_output', content: 'text', value: cycle })),
    tool('slow', () => new Promise((resolve) => setTimeout(resolve, 1200, 'late'))),
    tool('broken', () => Promise.reject(new Error('No luck'))),
    tool(`server.${'long'.repeat(20)}`, () => 'reached'),
  ];
  const plugins = [{ use: 'code-mode', config: { computeMs: 1000, memoryMb: 32, maxCalls: 30, maxChars: 50_000 } }];
  beforeAll(() =>
    forAllTests(async () => {
      sdk = await start({ plugins, customTools, env: { OPENAI_API_KEY: SECRET } });
    }),
  );
  const run = (code) => sdk.callTool('code.run', { code });

  it.each([
    ['console.log("a", { b: new Set([1n]) }); return 0 // done', 'a {"b":["1"]}\n0'],
    [
      'return await tools.echo({ n: "語\\0👩" })',
      JSON.stringify({ content: '{"n":"語\\u0000👩"}', value: { n: '語\0👩' } }),
    ],
    [
      'return (await Promise.all([...Array(20).keys()].map((n) => tools.echo({ n })))).map((r) => r.value.n).join("")',
      [...Array(20).keys()].join(''),
    ],
    ['[1].forEach(async (n) => console.log((await tools.echo({ n })).content))', '{"n":1}'],
    ['return (await tools[Object.keys(tools).find((name) => name.length === 64)]()).content', 'reached'],
    ['return [...(await tools.key()).value.key].join("-")', [...'[redacted]'].join('-')],
    ['return await tools.cycle()', '{"content":"text"}'],
    ['return (await tools.slow()).content', 'late'],
    [
      'return [typeof process, typeof require, typeof fetch, typeof std, typeof os, tools.constructor.constructor("return typeof process")()].join()',
      Array(6).fill('undefined').join(),
    ],
    [
      'await tools.broken().catch(() => {}); return 1',
      '1\n[1 of 1 calls failed. The first: broken({}), which failed: No luck]',
    ],
    ['async function main() { return (await tools.echo({ n: 5 })).value.n }\nmain();', '5'],
    ['1 + 1', expect.stringContaining('`return`')],
  ])('%s gives %j', async (code, content) => {
    expect(await run(code)).toMatchObject({ content, isError: false });
  });

  it.each([
    ['const a = 1;\r\n\r\nreturn a.b.c;', /TypeError.*\nAt line 3: return a.b.c;\nNone of its calls/],
    ['1;\nconst = 2', /SyntaxError.*\nAt line 2/],
    ['1;\nawait tools.ecko()', /no tool "ecko".*"echo".*\nAt line 2/],
    ['await tools.echo("a")', /must be an object/],
    ['await tools.code_run({ code: "" })', /cannot start another/],
    ['await import("fs")', /could not load module/],
    ['throw { why: 1 }', /It threw {"why":1}/],
    ['async function main() {\nawait tools.save(); null.a }\nmain();', /TypeError.*\nAt line 2.*\n.*effect:\nsave/],
    ['console.log("begun"); (async () => { await tools.echo(); throw 7 })()', /It threw 7.*begun$/s],
    ['await tools.save(); throw new Error("a".repeat(1e5))', /a\.\.\.\nAt line 1.*\n.*effect:\nsave/],
    ['require("fs")', /not defined\nAt line 1.*\nA script has only `console` and `tools`/],
    ['throw 0', /It threw 0/],
    ['await new Promise(() => {})', /nothing will settle/],
    ['const f = () => f() + 1;\nf()', /stack overflow/],
    ['console.log("so far"); for (;;);', /more than 1000 ms.*so far$/s],
    ['/(a+)+b/.test("a".repeat(60))', /more than 1000 ms/],
    ['const all = []; for (;;) all.push(new Uint8Array(1e6))', /32 MB of memory/],
    ['for (;;) await tools.echo()', /more than 30 calls/],
    ['for (;;) console.log("a".repeat(100))', /more than 50000 characters/],
  ])('%j fails with %s, and the next one runs afresh', async (code, problem) => {
    const failed = await run(`globalThis.left = 1; ${code}`);
    expect(failed).toMatchObject({ isError: true, content: expect.stringMatching(problem) });
    expect((await run('return typeof left')).content).toBe('undefined');
  });

  it('that fails says where, and which calls had taken effect', async () => {
    const { content } = await run('await tools.echo();\nawait tools.save({ n: 1 });\nawait tools.broken();');
    expect(content.split('\n')).toEqual([
      'The script failed. Error: broken failed: No luck',
      'At line 3: await tools.broken();',
      'These calls had already taken effect:',
      'save({"n":1})',
      'broken({}), which failed: No luck',
    ]);
  });
});

it('reads whole files and rewrites one, and shows the model only the outcome', async () => {
  const cwd = await folder({ 'big.json': Array.from({ length: 9000 }, (_, n) => ({ n })), 'total.txt': '1' });
  const code = `const read = async (path) => JSON.parse((await tools.fs_read_file({ path })).content);
    const total = (await read('big.json')).reduce((sum, { n }) => sum + n, await read('total.txt'));
    await tools.fs_write_file({ path: 'total.txt', content: String(total) });
    return total;`;
  const options = { cwd, plugins: ['code-mode', 'results'], tools: { enabled: true, carefulEdits: true } };
  const { sdk, model } = await startScripted([running(code), 'Done'], options);
  const { tool_calls } = await sdk.generate('Go');
  expect(model.requests[1].entries.slice(2)).toMatchObject([{ content: '40495501' }]);
  expect([tool_calls.length, await readFile(join(cwd, 'total.txt'), 'utf8')]).toEqual([1, '40495501']);
});

it('never lets a cut text pass for the whole', async () => {
  const text = 'a line of a large file\n'.repeat(500);
  const cwd = await folder({ 'big.txt': text });
  const plugins = [{ use: 'code-mode', config: { maxChars: 5000 } }];
  const sdk = await start({ cwd, plugins, tools: true, customTools: [tool('big', () => text)] });
  const run = async (code) => (await sdk.callTool('code.run', { code })).content;
  for (const field of ['content', 'value']) {
    const code = `const read = await tools.fs_read_file({ path: 'big.txt' });
      await tools.fs_write_file({ path: 'big.txt', content: read.${field}.toUpperCase() });`;
    expect(await run(code)).toMatch(/fs_read_file is too long.*\nAt line 2/);
  }
  expect(await readFile(join(cwd, 'big.txt'), 'utf8')).toBe(text);
  expect(await run('return (await tools.big()).content.length')).toMatch(/big is too long/);
  expect(await run('return (await tools.big()).value.length')).toMatch(/^11500\n/);
  const search = "return (await tools.fs_search({ path: '.', query: 'line', max_results: 3 })).content.length > 0";
  expect(await run(search)).toMatch(/^true\n\[1 of 1 results were cut. The first: fs_search/);
});

it("calls an MCP server's tools", async () => {
  const sdk = await start({ plugins: ['code-mode'], mcpServers: { it: official('server-everything') } });
  const code = 'return (await tools[Object.keys(tools).find((name) => /echo$/.test(name))]({ message: "hi" })).content';
  expect((await sdk.callTool('code.run', { code })).content).toBe('Echo: hi');
});

it('takes each call through the policy, a person, the events and the trace', async () => {
  const [ran, asked, events, exporter] = [[], [], [], new InMemorySpanExporter()];
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const code = `for (const call of [() => tools.pay({ to: 'ann' }), () => tools.pay({ to: 'bob' }), tools.wipe, tools.hidden])
    await call().catch((error) => console.log(error.message))`;
  const { sdk } = await startScripted([{ calls: [{ id: 's', name: 'code.run', arguments: { code } }] }, 'Done'], {
    plugins: [
      'code-mode',
      { use: 'tracing', config: { tracerProvider } },
      tapping('toolsPermit', (tools) => tools.filter(({ name }) => name !== 'hidden')),
      tapping('event', (event) => event.type === 'tool_start' && events.push([event.call.id, event.call.parentId])),
    ],
    customTools: ['pay', 'wipe', 'hidden'].map((name) => tool(name, ({ to }) => ran.push(to))),
    policy: { effects: { undeclared: 'ask' }, rules: [{ tool: 'wipe', action: 'deny' }] },
    approve: (request) => asked.push(request.arguments.to) && request.arguments.to === 'ann',
  });
  const [{ result }] = (await sdk.generate('Go')).tool_calls;
  expect([asked, ran]).toEqual([['ann', 'bob'], ['ann']]);
  expect(result).toMatch(/"pay" was denied.*\n.*"wipe" was denied.*\n.*"hidden" is not permitted/);
  expect(events).toEqual([['s', undefined], ...[1, 2, 3, 4].map((n) => [`s_${n}`, 's'])]);
  const spanOf = (name) => exporter.getFinishedSpans().find((span) => span.name === `execute_tool ${name}`);
  expect(spanOf('pay').parentSpanContext.spanId).toBe(spanOf('code.run').spanContext().spanId);
});

it("counts a sub-agent that a script starts against the run's budget", async () => {
  const code = 'for (let n = 0; n < 9; n++) await tools.Task({ description: "a", prompt: "b" })';
  const { sdk, model } = await startScripted([running(code), ...Array(10).fill('Done')], {
    plugins: ['code-mode', 'task-tools'],
    budget: { tokens: 40 },
  });
  expect([(await failureOf(sdk.generate('Go'))).code, model.requests.length]).toEqual(['BUDGET_EXCEEDED', 3]);
});

it('stops a script at an abort, and runs the scripts of a round one after the other', async () => {
  const [begun, stop, marks] = [gate(), new AbortController(), []];
  const mark = tool('mark', ({ n }) => marks.push(n) && n === 3 && begun.open());
  const scripts = ['await tools.mark({ n: 1 }); await tools.mark({ n: 2 })', 'await tools.mark({ n: 3 }); for (;;);'];
  const calls = scripts.flatMap((code) => running(code).calls);
  const { sdk } = await startScripted([{ calls }], { plugins: ['code-mode'], customTools: [mark] });
  const failure = failureOf(sdk.generate({ messages: [{ role: 'user', content: 'Go' }], signal: stop.signal }));
  await begun;
  stop.abort();
  expect(await failure).toBeInstanceOf(AbortError);
  expect([marks, (await sdk.callTool('code.run', { code: 'return 1' })).content]).toEqual([[1, 2, 3], '1']);
});

it('has tool search give signatures', async () => {
  const parameters = {
    type: 'object',
    properties: {
      id: { type: ['integer', 'null'] },
      'sort-by': { enum: ['a', 'b'] },
      tags: { type: 'array', items: { $ref: '#/$defs/tag' } },
    },
    required: ['id'],
    $defs: { tag: { type: 'object', additionalProperties: { type: 'string' } } },
  };
  const { sdk, model } = await startScripted([calling('tool.search', { query: 'invoices' }), 'Done'], {
    plugins: ['code-mode'],
    customTools: [tool('shop.list-invoices', undefined, { parameters })],
    tools: { toolSearch: { enabled: true } },
  });
  const [{ result }] = (await sdk.generate('Go')).tool_calls;
  expect(model.requests[0].tools.map(({ name }) => name)).toEqual(['tool.search', 'code.run']);
  expect(result.split('\n').at(-1)).toBe(
    'tools["shop_list-invoices"](args: { id: number | null; "sort-by"?: "a" | "b"; tags?: Array<Record<string, string>> }): Promise<{ content: string; value: unknown }>',
  );
});
