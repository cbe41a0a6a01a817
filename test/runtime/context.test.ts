import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { calling, folder, gate, startScripted, tapping, tool } from '../support/runtime.js';

const messages = [{ role: 'user', content: 'Go' }];

describe('context', () => {
  it('reaches the tools, taps and child runs of its own request, as it is', async () => {
    const seen = [];
    const who = tool('who', (_args, { context }) => void seen.push(context));
    const script = [
      calling('Task', { description: 'Ask', prompt: 'Who?' }),
      calling('who'),
      'A',
      'B',
      calling('who'),
      'C',
    ];
    const plugins = ['task-tools', tapping('runEnd', (_end, run) => seen.push(run.context))];
    const { sdk } = await startScripted(script, { customTools: [who], plugins });
    const context = new (class Desk {})();
    await sdk.generate({ messages, context });
    await sdk.callTool('who', {}, { context });
    expect(seen.splice(0).map((one) => one === context)).toEqual([true, true, true, true, true]);
    await sdk.generate({ messages });
    expect(seen).toEqual([{}, {}]);
  });

  it('is in no model request, event, response or log', async () => {
    const cwd = await folder();
    const logging = { enabled: true, level: 'trace', filePath: 'log' };
    const who = tool('who', (_args, { context }) => context.pool.password.length);
    const { sdk, model } = await startScripted([calling('who'), 'Done'], { cwd, logging, customTools: [who] });
    const events = [];
    sdk.on('event', (event) => events.push(event));
    const response = await sdk.generate({ messages, context: { pool: { password: 'hunter2' } } });
    await sdk.disconnect();
    const everything = [model.requests, events, response, await readFile(join(cwd, 'log'), 'utf8')];
    expect(response.tool_calls[0].result).toBe('7');
    expect(inspect(everything, { depth: null, showHidden: true, maxStringLength: null })).not.toContain('hunter2');
  });
});

describe('a named session', () => {
  async function counting(work = () => {}) {
    const closed = [];
    const count = tool('count', async (args, { session }) => {
      const state = session.state(
        'count',
        () => ({ calls: 0 }),
        () => closed.push(session.id),
      );
      await work(args);
      return ++state.calls;
    });
    const script = ({ entries }) => (entries.length === 1 ? calling('count') : entries.at(-1).content);
    const { sdk } = await startScripted(script, { customTools: [count] });
    return { sdk, closed, next: async (session) => (await sdk.generate({ messages, session })).content };
  }

  it('has tool state of its own, until it is closed', async () => {
    const { sdk, closed, next } = await counting();
    expect([await next('ada'), await next('bob'), await next('ada'), await next()]).toEqual(['1', '1', '2', '1']);
    await sdk.closeSession('ada');
    expect([closed, await next('ada')]).toEqual([['ada'], '1']);
    await sdk.disconnect();
    expect(closed).toHaveLength(4);
  });

  it('closes the longest idle of more than 1000, and never one that is in use', async () => {
    const slow = gate();
    const { sdk, closed } = await counting((args) => args.slow && slow);
    const busy = sdk.callTool('count', { slow: true }, { session: 'busy' });
    for (let user = 0; user < 1001; user++) await sdk.callTool('count', {}, { session: `user ${user}` });
    const closing = sdk.closeSession('busy');
    await new Promise(setImmediate);
    expect(closed).toEqual(['user 0', 'user 1']);
    slow.open();
    await Promise.all([busy, closing]);
    expect(closed.at(-1)).toBe('busy');
  });

  it.each([null, '', 7])('is not named by %p', async (session) => {
    await expect((await counting()).next(session)).rejects.toThrow(/"session" must be a string/);
  });
});
