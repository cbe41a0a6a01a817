import { hash } from 'node:crypto';
import { expect, it, jest } from '@jest/globals';
import { withinCpuTime } from 'toolpack-runtime/plugin';
import { serve } from '../network/server.js';
import { afterTest, failureOf, folder, start, startScripted, tapping, tool } from '../support/runtime.js';

it("refuses a value on which a schema's pattern would never finish", async () => {
  const parameters = { type: 'object', properties: { word: { type: 'string', pattern: '^(a+)+$' } } };
  const sdk = await start({ customTools: [tool('say', () => 'ok', { parameters })] });
  expect((await sdk.callTool('say', { word: `${'a'.repeat(60)}b` })).content).toMatch('A pattern of the schema took');
  expect((await sdk.callTool('say', { word: 'aaa' })).content).toBe('ok');
});

it('keeps the result of work that finished, though its time ran out', () => {
  // One native call cannot be stopped part of the way, so it always gets to its end.
  const bytes = Buffer.alloc(128 << 20);
  expect(withinCpuTime(25, () => hash('sha512', bytes))).toBe(hash('sha512', bytes));
});

it('gives quick work another try when something else used up its time', () => {
  let isHeldUp = true;
  const work = () => {
    const wasHeldUp = isHeldUp;
    isHeldUp = false;
    while (wasHeldUp);
    return 'done';
  };
  expect(withinCpuTime(200, work)).toBe('done');
});

it('refuses a glob that would never finish, and takes one that only looks so', async () => {
  const sdk = await start({ cwd: await folder({ [`${'a'.repeat(200)}/x`]: 'x', 'a-b-c.txt': '' }), tools: true });
  const endless = '*a*a*a*a*a*a*b';
  for (const [name, args] of [
    ['fs.glob', { pattern: endless, onlyFiles: false }],
    ['fs.glob', { pattern: '**', ignore: [endless] }],
    ['fs.glob', { pattern: `${'{a,a?}'.repeat(50)}b`, onlyFiles: false }],
  ]) {
    expect((await sdk.callTool(name, args)).content).toMatch('Use fewer wildcards');
  }
  expect((await sdk.callTool('fs.glob', { pattern: '{a,b}'.repeat(500) })).content).toMatch('2000 characters');
  expect((await sdk.callTool('fs.glob', { pattern: '*-*-*.txt' })).content).toBe('a-b-c.txt');
});

it('takes a quick glob while other threads use the processor', async () => {
  const files = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`a-b-${index}.txt`, '']));
  const sdk = await start({ cwd: await folder(files), tools: true });
  // The process's count is of all its threads: here they use 25 ms between any two readings.
  const busy = jest.spyOn(process, 'cpuUsage').mockReturnValue({ user: 25_000, system: 0 });
  afterTest(() => busy.mockRestore());
  expect((await sdk.callTool('fs.glob', { pattern: '*-*-*.txt' })).content.split('\n')).toHaveLength(50);
});

it('lets other work go on while it writes a large result, which is the same JSON as ever', async () => {
  const rows = Array.from({ length: 20_000 }, (_, id) =>
    id % 7 ? { id, at: new Date(id), no: undefined } : undefined,
  );
  const byId = Object.fromEntries(rows.map((row, id) => [id % 2 ? id : `"${id}`, row]));
  const text = `"${'😀'.repeat(300_000)}\n\ud800`;
  const value = { none: undefined, rows, skipped: () => {}, deep: [[byId], text, 1], own: { rows, toJSON: () => 1 } };
  let [turns, written] = [0, ''];
  const execute = () => {
    const count = () => written || setImmediate(count, turns++);
    setImmediate(count);
    return value;
  };
  const noting = tapping('toolResult', ({ content }) => void (written = content));
  const circle = { rows };
  circle.again = circle;
  const customTools = [tool('large', execute), tool('big', () => [1n, text]), tool('circle', () => circle)];
  const sdk = await start({ customTools, plugins: [noting] });
  await sdk.callTool('large');
  expect(written === JSON.stringify(value)).toBe(true);
  expect(turns).toBeGreaterThan(5);
  expect((await sdk.callTool('big')).content).toMatch(/^\["1","\\"😀/);
  expect((await sdk.callTool('circle')).content).toMatch('circular');
});

it('runs none of the calls of a reply that has more than 1,000', async () => {
  let runs = 0;
  const calls = new Array(1001).fill({ name: 'count', arguments: {} });
  const { sdk } = await startScripted([{ calls }], { customTools: [tool('count', () => ++runs)] });
  expect([(await failureOf(sdk.generate('Go'))).code, runs]).toEqual(['LIMIT_EXCEEDED', 0]);
});

it.each([': waiting\n\n', 'data: {"type":"ping"}\n\n'])('gives up on a stream of only %j', async (keepAlive) => {
  const { url } = await serve((_request, response) => {
    const timer = setInterval(() => response.write(keepAlive), 10);
    response.on('close', () => clearInterval(timer)).writeHead(200, { 'content-type': 'text/event-stream' });
  });
  const providers = { it: { type: 'openai', baseUrl: `${url}/v1`, model: 'm', idleTimeoutMs: 400 } };
  const sdk = await start({ providers, retry: { maxRetries: 0 } });
  expect((await failureOf(sdk.generate('Go'))).message).toMatch('only keep-alives for 2400 ms');
});
