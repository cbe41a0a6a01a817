import { describe, expect, it } from '@jest/globals';
import { scripted } from 'toolpack-runtime/testing';
import { calling, start, startScripted, tapping, tool } from '../support/runtime.js';

const go = { messages: [{ role: 'user', content: 'Fix the bug' }], maxToolRounds: 200 };
const lastResult = ({ entries }) => entries.at(-1).content;
/** The arguments that the note in a result names. */
const named = (content) => JSON.parse(/result_read\((\{.*?\})\)/.exec(content)[1]);
const reading = (args) => calling('result.read', args);
const first = (name, args = {}) => ({ calls: [{ id: 'first', name, arguments: args }] });
const results = (config) => ({ use: 'results', config });

describe('a long result', () => {
  it('of a command keeps its ends, and its middle is found without running it again', async () => {
    const command = 'seq 1 50000; echo "FAIL src/a.test.ts (x+1)"; echo "Expected 3"; seq 50001 100000';
    const find = (request) => reading({ ...named(lastResult(request)), query: 'fail SRC/a.test.ts (x+1)' });
    const script = [calling('exec.run_shell', { command }), find, 'Done'];
    const { sdk } = await startScripted(script, { plugins: ['results', 'exec-tools'] });
    const [cut, found] = (await sdk.generate(go)).tool_calls.map(({ result }) => result);
    expect(cut).toMatch(/^Exit code 0\nstdout:\n1\n.*\n100000\n\[Cut/s);
    expect([cut.length <= 8000, cut.includes('FAIL')]).toEqual([true, false]);
    expect(found).toMatch(/^\[Offset \d+\]\n499\d\d\n.*FAIL src.*\nExpected 3\n/s);
  });

  it('is read whole by following the notes, whatever its characters', async () => {
    const whole = Array.from({ length: 900 }, (_, n) => `${n}👩‍👧語`).join('');
    const onward = (request) =>
      /There is more/.test(lastResult(request)) ? reading(named(lastResult(request))) : 'Done';
    const script = (request) =>
      [first('big'), reading({ id: 'first' })][(request.entries.length - 1) / 2] ?? onward(request);
    const options = { plugins: ['results'], customTools: [tool('big', () => whole)], tools: { resultMaxChars: 1001 } };
    const { sdk } = await startScripted(script, options);
    const [cut, ...pages] = (await sdk.generate(go)).tool_calls.map(({ result }) => result);
    expect([cut.length <= 1001, cut.isWellFormed()]).toEqual([true, true]);
    expect(pages.map((page) => page.replace(/\n\[There is more.*/, '')).join('')).toBe(whole);
  });

  it('gives all its matches, a few at a time', async () => {
    const whole = Array.from({ length: 25 }, (_, n) => `${'.'.repeat(n * 97)}hit<${n}>`).join('');
    const script = (request) =>
      [first('big'), reading({ id: 'first', query: 'HIT' })][(request.entries.length - 1) / 2] ??
      (/There is more/.test(lastResult(request)) ? reading(named(lastResult(request))) : 'Done');
    const { sdk } = await startScripted(script, { plugins: ['results'], customTools: [tool('big', () => whole)] });
    const pages = (await sdk.generate(go)).tool_calls.slice(1).map(({ result }) => result);
    expect([pages.length > 1, new Set(pages.join('').match(/hit<\d+>/g)).size]).toEqual([true, 25]);
  });

  const padded = (middle) => `${'a\n'.repeat(15_000)}${middle}${'\nz'.repeat(15_000)}`;

  it('is kept as the taps have left it, and for its own conversation only', async () => {
    const hide = tapping('toolResult', (result) =>
      result.name === 'big' ? { ...result, content: result.content.replace('4111', 'XXXX') } : undefined,
    );
    const find = reading({ id: 'first', query: 'card' });
    const options = { plugins: ['results', hide], customTools: [tool('big', () => padded('card 4111'))] };
    const { sdk } = await startScripted([first('big'), find, 'Done', find, 'Done'], options);
    expect((await sdk.generate(go)).tool_calls[1].result).toContain('card XXXX');
    expect((await sdk.generate(go)).tool_calls[0].result).toMatch(/^There is no result "first"/);
  });

  it('is found by a model that makes an id up', async () => {
    const script = [first('big'), reading({ id: 'log', query: 'needle' }), 'Done'];
    const { sdk } = await startScripted(script, {
      plugins: ['results'],
      customTools: [tool('big', () => padded('needle'))],
    });
    expect((await sdk.generate(go)).tool_calls[1].result).toMatch(/^\[There is no result .log.*Offset.*needle/s);
  });

  it('that was not cut has an end too', async () => {
    const script = [first('small'), reading({ id: 'first', offset: 9 }), 'Done'];
    const { sdk } = await startScripted(script, { plugins: ['results'], customTools: [tool('small', () => 'abc')] });
    expect((await sdk.generate(go)).tool_calls[1].result).toBe('The result ends at offset 3.');
  });

  it('makes way for newer ones past keptChars, and the model is told', async () => {
    const script = [first('big'), calling('big'), reading({ id: 'first', query: 'needle' }), 'Done'];
    const options = { plugins: [results({ keptChars: 100_000 })], customTools: [tool('big', () => padded('needle'))] };
    const { sdk } = await startScripted(script, options);
    expect((await sdk.generate(go)).tool_calls[2].result).toMatch(/does not hold "needle".*no longer kept/s);
  });

  it('names no tool that is not permitted, and reaches a program as it did', async () => {
    const options = {
      plugins: ['results'],
      customTools: [tool('big', () => padded(''))],
      tools: { enabledTools: ['big'] },
    };
    const { sdk } = await startScripted([first('big'), 'Done'], options);
    expect((await sdk.generate(go)).tool_calls[0].result).toMatch(/z\n\[Cut.* Ask for a smaller part/);
    expect((await sdk.callTool('big', {})).content).toMatch(/\[Cut: 20000 of/);
  });
});

it('gives no tool to a run that has none', async () => {
  const { sdk, model } = await startScripted(['Hello'], { plugins: ['results'] });
  await sdk.generate(go);
  expect(model.requests[0].tools).toEqual([]);
});

describe('old results', () => {
  const textOfPage = (n) => `page ${n}: ${'lorem ipsum '.repeat(n % 5 === 0 ? 5 : 400)}`;
  const page = tool('page', ({ n }) => textOfPage(n));
  const isCleared = ({ role, content }) => role === 'tool' && content.startsWith('[Cleared');
  const startsWith = (later, earlier) =>
    earlier.every((entry, at) => JSON.stringify(entry) === JSON.stringify(later[at]));

  async function session(rounds, { config, contextWindow, then = () => 'Done' } = {}) {
    let n = 0;
    const reply = (request) =>
      request.tools.length === 0 ? 'Notes' : n < rounds ? calling('page', { n: ++n }) : then(request);
    const model = scripted(reply, { contextWindow: () => contextWindow });
    const sdk = await start({ plugins: [model, results(config)], customTools: [page] });
    return { sdk, model, response: await sdk.generate(go) };
  }

  it('go many at once, while the task and the last ten rounds stay', async () => {
    const { model, response } = await session(100);
    const sent = model.requests.map(({ entries }) => entries);
    for (const entries of sent) {
      expect(entries[0].content[0].text).toBe('Fix the bug');
      expect(entries.slice(-20).filter(isCleared)).toEqual([]);
    }
    const breaks = sent.filter((entries, at) => at > 0 && !startsWith(entries, sent[at - 1]));
    expect(breaks).toHaveLength(6);
    expect(sent.at(-1).filter(isCleared).length).toBeGreaterThan(60);
    expect(JSON.stringify(response.messages)).not.toContain('[Cleared');
  });

  it('are cleared alike by another process, which can read every one of them', async () => {
    const { model, response } = await session(60);
    const readAll = ({ entries }) => ({
      calls: entries.filter(isCleared).map(({ content }) => ({ name: 'result.read', arguments: named(content) })),
    });
    const next = await startScripted([readAll, 'Done'], { plugins: ['results'], customTools: [page] });
    const messages = [...go.messages, ...response.messages, { role: 'user', content: 'Again' }];
    const { tool_calls } = await next.sdk.generate({ messages });
    const before = model.requests.at(-1).entries;
    const contents = (entries) => entries.filter(({ role }) => role === 'tool').map(({ content }) => content);
    expect(contents(next.model.requests[0].entries)).toEqual(contents(before));
    const cleared = before.flatMap((entry, at) => (isCleared(entry) ? textOfPage(at / 2) : []));
    expect([cleared.length > 30, tool_calls.map(({ result }) => result)]).toEqual([true, cleared]);
  });

  it('do not come back for the request that follows a summary', async () => {
    let n = 0;
    const step = () => (n++ < 190 ? { text: 'think '.repeat(400), ...calling('page', { n }) } : 'Done');
    const model = scripted(({ tools }) => (tools.length === 0 ? 'Notes' : step()), { contextWindow: () => 160_000 });
    await (await start({ plugins: [model, 'results'], customTools: [page] })).generate(go);
    const at = model.requests.findLastIndex(({ tools }) => tools.length === 0);
    const [next, later] = model.requests.slice(at + 1).map(({ entries }) => entries);
    expect([at > 0, next.some(isCleared), startsWith(later, next)]).toEqual([true, true, true]);
  });

  it('stay for the tools of neverClear', async () => {
    const { model } = await session(40, { config: { neverClear: ['page'] } });
    expect(model.requests.at(-1).entries.filter(isCleared)).toEqual([]);
  });

  it('spare a summary while clearing makes room, and never cause one to be made twice', async () => {
    const summaries = ({ requests }) => requests.filter(({ tools }) => tools.length === 0);
    expect(summaries((await session(100, { contextWindow: 60_000 })).model)).toEqual([]);
    const { model } = await session(190, { contextWindow: 35_000 });
    const summarised = JSON.stringify(summaries(model)).match(/call page \{\\"n\\":\d+/g);
    expect([summarised.length > 50, new Set(summarised).size]).toEqual([true, summarised.length]);
    expect(JSON.stringify(summaries(model))).toContain('[Cleared');
  });
});
