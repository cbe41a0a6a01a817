import { AsyncLocalStorage } from 'node:async_hooks';
import { describe, expect, it } from '@jest/globals';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { AuthenticationError } from 'toolpack-runtime';
import { addUserConversation, createInitialState, presentationReducer } from 'toolpack-runtime/agents';
import { createAnthropicClient, createContext, defineTool } from 'toolpack-runtime/lemmy';
import { z } from 'zod';
import { describeWith } from '../network/services.js';
import { KEY, listen, mock } from '../providers/support.js';
import { ROOT } from '../support/command.js';
import { afterTest, calling, eventually, failureOf, folder, gate, start, tool } from '../support/runtime.js';
import { client, eventsOf, isolated, lines, MODES, newAgent, serve } from './support.js';

const local = async (options) => client((await isolated(undefined, options)).config);

describe('providers', () => {
  it.each([
    [undefined, 'anthropic'],
    ['anthropic', 'anthropic'],
    ['openai', 'openai (chat)'],
    ['google', 'gemini'],
    ['xai', 'xai'],
    ['deepseek', 'deepseek'],
    ['mistral', 'mistral'],
  ])('%s answers with its default model', async (provider, target) => {
    const { baseUrl } = (await mock(target, ['Hello'])).provider;
    const agentx = await local({ provider, apiKey: KEY, baseUrl });
    const events = eventsOf(agentx);
    await agentx.sessions.send((await newAgent(agentx)).agentId, 'Hi');
    expect([events.text(), events.ofType('message_start')[0].model]).toEqual(['Hello', expect.stringMatching(/\w/)]);
  });

  it('are Anthropic with the key of the environment when none is named', async () => {
    const { provider, requests } = await mock('anthropic', ['Hello']);
    const agentx = await local({ model: 'my-model', env: { ANTHROPIC_API_KEY: KEY }, baseUrl: provider.baseUrl });
    await agentx.sessions.send((await newAgent(agentx)).agentId, 'Hi');
    expect(requests[0].body.model).toBe('my-model');
    expect(await failureOf(local({}))).toBeInstanceOf(AuthenticationError);
  });
});

it('gives the model the same transcript through the Toolpack, lemmy and AgentX APIs', async () => {
  const calls = ['Oslo', 'Rome'].map((city) => ({ id: `toolu_${city}`, name: 'weather', arguments: { city } }));
  const script = [{ text: 'Looking.', calls }, 'Sunny in both.', 'You are welcome.'];
  const execute = async ({ city }) => `Sunny in ${city}`;
  const weather = defineTool({
    name: 'weather',
    description: 'The weather',
    schema: z.object({ city: z.string() }),
    execute,
  });
  const questions = ['Weather in Oslo and Rome?', 'Thanks'];
  const doors = {
    async toolpack(it) {
      const sdk = await start({ providers: { it }, customTools: [weather] });
      const messages = [];
      for (const content of questions) {
        messages.push({ role: 'user', content });
        messages.push(...(await sdk.generate({ messages })).messages);
      }
    },
    async lemmy({ model, baseUrl }) {
      const context = createContext();
      context.addTool(weather);
      const lemmy = createAnthropicClient({ model, apiKey: KEY, baseURL: baseUrl });
      for (const question of questions) await lemmy.ask(question, { context });
    },
    ...Object.fromEntries(
      Object.entries(MODES).map(([mode, open]) => [
        mode,
        async (it) => {
          const { agentx } = await open(undefined, { providers: { it }, customTools: [weather] });
          const { agentId } = await newAgent(agentx);
          for (const question of questions) await agentx.sessions.send(agentId, question);
        },
      ]),
    ),
  };
  const transcripts = [];
  for (const converse of Object.values(doors)) {
    const { provider, requests } = await mock('anthropic', script);
    await converse(provider);
    transcripts.push(requests.map(({ body }) => body.messages));
  }
  expect(transcripts[0].map((messages) => messages.length)).toEqual([1, 3, 5]);
  expect(transcripts).toEqual(Array(4).fill(transcripts[0]));
});

it('refuses a question that no local handler could answer', async () => {
  const options = { customTools: [tool('work')], policy: { effects: { undeclared: 'ask' } } };
  const { agentx } = await MODES.local([calling('work'), 'ok'], options);
  const { agentId } = await newAgent(agentx);
  await agentx.sessions.send(agentId, 'Go');
  expect(lines(await agentx.sessions.getMessages(agentId))[2]).toContain('nobody to ask');
});

describe('createDriver', () => {
  const event = (type, data) => ({ type, timestamp: 1, data });

  it('answers in place of the loop, with guarded tools and a session that it can resume', async () => {
    const [configs, calls] = [[], []];
    const createDriver = (config) => ({
      initialize: () => configs.push(config),
      dispose: () => calls.push('dispose'),
      async *receive({ content }) {
        config.onSessionIdCaptured('theirs');
        yield event('message_start', { messageId: 'm', model: 'own' });
        for (const { name, execute } of config.tools) {
          yield event('tool_use_start', { toolCallId: name + content, toolName: name });
          yield event('tool_use_stop', { toolCallId: name + content, toolName: name, input: {} });
          yield event('tool_result', {
            toolCallId: name + content,
            result: await execute({}).catch(({ message }) => message),
          });
        }
        yield event('text_delta', { text: `Got ${content} after ${(await config.session.getMessages()).length}` });
        yield event('message_stop', { stopReason: 'end_turn' });
      },
    });
    const customTools = [tool('look', () => 'seen'), tool('erase')];
    const policy = { rules: [{ tool: 'erase', action: 'deny', reason: 'Never' }] };
    const agentx = await local({ createDriver, apiKey: KEY, customTools, policy });
    const { agentId, imageId } = await newAgent(agentx, { systemPrompt: 'Be brief' });
    const events = eventsOf(agentx);
    await agentx.sessions.send(agentId, 'Hi');
    expect(lines(await agentx.sessions.getMessages(agentId))).toEqual([
      'user: Hi',
      'assistant: <look>',
      'look -> seen',
      'assistant: <erase>',
      'erase -> "erase" was denied. Never',
      'assistant: Got Hi after 5',
    ]);
    expect(events.ofType('tool_result')).toHaveLength(2);

    await agentx.agents.destroy(agentId);
    await agentx.sessions.send((await agentx.agents.create({ imageId })).agentId, 'Again');
    expect(calls).toEqual(['dispose']);
    expect(configs).toMatchObject([
      { agentId, apiKey: KEY, systemPrompt: 'Be brief', resumeSessionId: undefined },
      { resumeSessionId: 'theirs' },
    ]);
  });

  it('is made once and disposed of, even if its turn is stopped while it starts', async () => {
    const [calls, ready] = [[], gate()];
    const createDriver = () => ({
      initialize: () => calls.push('initialize') && ready,
      dispose: () => calls.push('dispose'),
      async *receive({ content }) {
        calls.push(content);
        yield event('text_delta', { text: 'Hello' });
      },
    });
    const agentx = await local({ createDriver });
    const { agentId } = await newAgent(agentx);
    const sent = ['One', 'Two'].map((content) => agentx.sessions.send(agentId, content));
    await eventually(() => expect(calls).toEqual(['initialize']));
    await agentx.sessions.interrupt(agentId);
    ready.open();
    await Promise.all(sent);
    await agentx.agents.destroy(agentId);
    expect(calls).toEqual(['initialize', 'Two', 'dispose']);
  });

  it('is told of an interrupt, and may throw', async () => {
    let interrupts = 0;
    const createDriver = () => ({
      interrupt: () => interrupts++,
      async *receive({ content }) {
        if (content === 'Break') throw new Error('Broken');
        yield event('text_delta', { text: 'Wait' });
        await new Promise(() => {});
      },
    });
    const agentx = await local({ createDriver });
    const { agentId } = await newAgent(agentx);
    const events = eventsOf(agentx);
    agentx.on('text_delta', () => agentx.sessions.interrupt(agentId));
    await agentx.sessions.send(agentId, 'Hang');
    expect((await failureOf(agentx.sessions.send(agentId, 'Break'))).code).toBe('DRIVER_FAILED');
    expect([interrupts, events.ofType('error_received')[0].message]).toEqual([1, 'Broken']);
  });
});

it("keeps agents in a custom platform's repositories, and uses its bus and its shell", async () => {
  const [containers, images, sessions, heard] = [new Map(), new Map(), new Map(), []];
  const saved = (value) => JSON.parse(JSON.stringify(value));
  const customPlatform = {
    containerRepository: {
      saveContainer: async (record) => containers.set(record.containerId, saved(record)),
      findAllContainers: async () => [...containers.values()],
    },
    imageRepository: {
      saveImage: async (record) => images.set(record.imageId, saved(record)),
      findAllImages: async () => [...images.values()],
      deleteImage: async (id) => images.delete(id),
    },
    sessionRepository: {
      saveSession: async ({ sessionId }) => sessions.set(sessionId, []),
      deleteSession: async (id) => sessions.delete(id),
      addMessage: async (id, message) => sessions.get(id).push(saved(message)),
      getMessages: async (id) => sessions.get(id),
    },
    eventBus: { emit: ({ type }) => heard.push(type) },
    bashProvider: { execute: async (command) => ({ stdout: `ran ${command}`, stderr: '', exitCode: 0 }) },
  };
  const server = await mock('anthropic', [
    { reasoning: 'Hm', ...calling('bash', { command: 'ls' }) },
    'Listed',
    'Again',
    'The notes',
    'Done',
  ]);
  const options = { customPlatform, providers: { it: server.provider }, cwd: await folder() };
  const first = await local(options);
  const { agentId, imageId, sessionId } = await newAgent(first);
  await first.sessions.send(agentId, 'List');
  const messages = await first.sessions.getMessages(agentId);
  await first.dispose();
  expect(sessions.get(sessionId)).toMatchObject(messages);
  expect([lines(messages)[2], heard.at(-1)]).toEqual([expect.stringContaining('ran ls'), 'turn_response']);

  const second = await local(options);
  expect(await second.sessions.getMessages(agentId)).toEqual(messages);
  await second.sessions.send(agentId, 'More');
  expect(server.requests[2].body.messages[1]).toEqual(server.requests[1].body.messages[1]);
  await second.sessions.compact(agentId);
  await (await local(options)).sessions.send(agentId, 'Last');
  expect(JSON.stringify(server.requests[4].body.messages)).toMatch(/^(?!.*ran ls).*The notes.*Again.*Last/);
  await second.images.delete(imageId);
  expect([containers.size, images.size, sessions.size]).toEqual([1, 0, 0]);
});

it.each(Object.keys(MODES))('gives each %s message the context of the request that sent it', async (mode) => {
  const sender = new AsyncLocalStorage();
  const script = ({ entries }) => (entries.at(-1).role === 'user' ? calling('who') : entries.at(-1).content);
  const customTools = [tool('who', (_args, { context }) => context.user)];
  const { agentx } = await MODES[mode](script, { customTools }, { context: () => ({ user: sender.getStore() }) });
  const users = ['ada', 'bob', 'eve'];
  for (const agentId of users) {
    const { record } = await agentx.images.create({ containerId: agentId });
    await agentx.agents.create({ imageId: record.imageId, agentId });
  }
  await Promise.all(users.map((user) => sender.run(user, () => agentx.sessions.send(user, 'Who am I?'))));
  for (const user of users) expect((await agentx.sessions.getMessages(user)).at(-1).content).toBe(user);
});

it('has a reducer that changes nothing that it is given', () => {
  const frozen = (value) => {
    if (value && typeof value === 'object') Object.values(Object.freeze(value)).forEach(frozen);
    return value;
  };
  const events = [
    ['message_start', { messageId: 'm', model: 'x' }],
    ['text_delta', { text: 'A' }],
    ['text_delta', { text: 'B' }],
    ['tool_use_start', { toolCallId: 'c', toolName: 'look' }],
    ['tool_use_stop', { toolCallId: 'c', toolName: 'look', input: { at: 1 } }],
    ['message_stop', { stopReason: 'tool_use' }],
    ['tool_result_message', { toolCallId: 'c', toolResult: { output: { type: 'error-text', value: 'No' } } }],
    ['unheard_of', {}],
    ['message_start', { messageId: 'n', model: 'x' }],
    ['tool_use_start', { toolCallId: 'd', toolName: 'look' }],
    ['error', { message: 'Cut off' }],
  ];
  const initial = addUserConversation(frozen(createInitialState()), 'Hello');
  const call = {
    type: 'tool',
    toolUseId: 'c',
    toolName: 'look',
    toolInput: { at: 1 },
    toolResult: 'No',
    status: 'error',
  };
  expect(
    events.reduce((state, [type, data]) => presentationReducer(frozen(state), frozen({ type, data })), initial),
  ).toEqual({
    status: 'idle',
    streaming: null,
    conversations: [
      { role: 'user', blocks: [{ type: 'text', content: 'Hello' }] },
      { role: 'assistant', isStreaming: false, blocks: [{ type: 'text', content: 'AB' }, call] },
      { role: 'error', message: 'Cut off' },
    ],
  });
});

describe('in a browser', () => {
  async function bundled() {
    const stdin = { contents: `export * from 'toolpack-runtime/agents';`, resolveDir: ROOT };
    const options = { bundle: true, write: false, platform: 'browser', globalName: 'AgentX', tsconfigRaw: {} };
    return (await build({ stdin, ...options })).outputFiles[0].text;
  }

  it('needs no module of Node', async () => {
    expect(await bundled()).not.toMatch(/require\(|\bprocess\.|\bBuffer\./);
  });

  describeWith('TOOLPACK_TEST_CHROMIUM')('Chromium', () => {
    it('talks to a server', async () => {
      const { serverUrl } = await serve([{ text: ['Hel', 'lo'] }], {
        server: { tokens: [{ token: KEY, containers: ['app'] }] },
      });
      const site = await listen((_request, response) => response.end());
      const browser = await chromium.launch({ executablePath: process.env.TOOLPACK_TEST_CHROMIUM });
      afterTest(() => browser.close());
      const page = await browser.newPage();
      await page.goto(site.url);
      await page.addScriptTag({ content: await bundled() });
      const state = await page.evaluate(`(async () => {
        const agentx = await AgentX.createAgentX({ serverUrl: '${serverUrl}', headers: { Authorization: 'Bearer ${KEY}' } });
        const { record } = await agentx.images.create({ containerId: 'app' });
        const { agentId } = await agentx.agents.create({ imageId: record.imageId });
        const presentation = await agentx.presentations.create(agentId);
        await presentation.send('Hi');
        return presentation.getState();
      })()`);
      expect(state.conversations).toMatchObject([{ role: 'user' }, { blocks: [{ content: 'Hello' }] }]);
    });
  });
});
