import { describe, expect, it } from '@jest/globals';
import { toolpack } from '../support/command.js';
import { calling, folder, plugin, start, tool } from '../support/runtime.js';
import { connect, mock, TARGETS, user } from './support.js';

/** What a cache goes by: the tools that are not deferred, the prompt, and then each message. */
function partsOf({ body }) {
  const { tools, system, instructions, systemInstruction, messages, input, contents } = body;
  const head = [tools?.filter((one) => !one.defer_loading), system, instructions, systemInstruction];
  const parts = (messages ?? input ?? contents).flatMap((one) =>
    [one.parts ?? one.content].flat().map((part) => ({ ...one, parts: undefined, content: part })),
  );
  return [head, ...parts].map((part) =>
    JSON.stringify(part, (key, value) => (key === 'cache_control' ? undefined : value)),
  );
}

function expectStable({ requests, refusals }) {
  const sent = requests.filter(({ body }) => body?.tools).map(partsOf);
  expect([refusals, sent.length > 2]).toEqual([[], true]);
  for (const [at, later] of sent.slice(1).entries()) expect(later.slice(0, sent[at].length)).toEqual(sent[at]);
}

const files = { 'AGENTS.md': 'Use tabs.', 'lib/AGENTS.md': 'No classes.', 'lib/a.txt': 'A' };

// OpenRouter's cache markers change the form of the messages that they are on.
it.each(Object.keys(TARGETS).filter((target) => target !== 'openrouter'))(
  'each request to %s starts with the one before, across turns, a reload and a restart',
  async (target) => {
    const cwd = await folder(files);
    const server = await mock(target, [calling('fs_read_file', { path: 'lib/a.txt' }), 'One', 'Two', 'Three']);
    const options = {
      cwd,
      providers: { it: server.provider },
      tools: true,
      plugins: ['instructions', 'results', 'code-mode'],
    };
    const messages = [];
    const say = async (sdk) =>
      messages.push(user('Go on')) && messages.push(...(await sdk.generate({ messages })).messages);
    const sdk = await start(options);
    await say(sdk);
    await sdk.plugins.reload('fs-tools');
    await sdk.plugins.load(plugin('idle'));
    await say(sdk);
    await say(await start(options));
    expectStable(server);
    expect(JSON.stringify(server.requests[1].body)).toContain('No classes.');
  },
);

describe.each(['anthropic', 'openai (responses)'])('a tool that is found on %s', (target) => {
  const settings = { models: { [TARGETS[target].model]: { defersTools: true } } };
  const options = {
    baseContext: false,
    tools: { enabled: true, show: 'core' },
    customTools: [tool('mail.send', undefined, { core: false })],
  };
  const search = (query) => calling('tool_search', { query }).calls;
  const script = [
    { calls: [...search('mail'), ...search('read a file'), ...calling('fs_glob', { pattern: '*' }).calls] },
    calling('mail_send'),
    { calls: search('mail or git') },
    'Sent',
    'Yes',
    'No tools',
  ];

  it('is declared where it was found, once, and so by the next process too', async () => {
    const { sdk, server, sent } = await connect(target, script, { settings, ...options });
    const { messages, tool_calls } = await sdk.generate('Go');
    const again = await start({ providers: { it: { ...server.provider, ...settings } }, ...options });
    await again.generate({ messages: [user('Go'), ...messages, user('Sure?')] });
    expectStable(server);
    expect(sent(0)).not.toContain('mail_send');
    expect(
      sent().split(
        '"name":"mail_send","description":"The mail.send tool","' +
          (target === 'anthropic' ? 'input_schema' : 'parameters'),
      ),
    ).toHaveLength(2);
    expect(sent()).toContain(target === 'anthropic' ? '"tool_name":"mail_send"' : '"additional_tools"');
    // The brief form of a core tool stays, so its other parameters come with the result.
    expect([tool_calls[3].result, tool_calls[1].result]).toEqual(['ok', expect.stringContaining('line_numbers')]);

    await again.generate({ messages: [user('Go'), ...messages, user('Sure?')], tool_choice: 'none' });
    expect(server.refusals).toEqual([]);
  });

  it('is an ordinary tool in a conversation that did not find it, and on a server not known to defer', async () => {
    for (const given of [settings, {}]) {
      const { sdk, server } = await connect(target, [{ calls: search('mail') }, 'ok', 'ok'], {
        settings: given,
        ...options,
      });
      await sdk.generate('Go');
      await sdk.generate('Another');
      const isOrdinary = ({ body }) =>
        body.tools.some(({ name, defer_loading }) => name === 'mail_send' && !defer_loading);
      expect(server.requests.map(isOrdinary)).toEqual([false, given !== settings, true]);
    }
  });
});

it.each([
  ['anthropic (4.5)', /does not take tool_reference/],
  ['openai (responses)', /does not take additional_tools/, 'gpt-4.1'],
])(
  'the mock of %s refuses a deferred tool for a model that has none',
  async (target, refusal, model = TARGETS[target].model) => {
    const settings = { model, models: { [model]: { defersTools: true } } };
    const script = [calling('tool_search', { query: 'git' }), 'ok'];
    const { sdk } = await connect(target, script, { settings, tools: { enabled: true, show: 'core' } });
    await expect(sdk.generate('Go')).rejects.toThrow(refusal);
  },
);

it('has the command show the cached share', async () => {
  const server = await mock('anthropic', [
    { text: 'ok', usage: { inputTokens: 200, outputTokens: 5, cachedTokens: 150 } },
  ]);
  const cwd = await folder({ 'toolpack.config.json': { providers: { it: server.provider } } });
  expect((await toolpack(['run', '--yes', 'Go'], { cwd })).stderr).toContain('200 tokens in (75% cached), 5 out');
});
