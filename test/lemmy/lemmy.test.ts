import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { createToolProject } from 'toolpack-runtime';
import {
  Context,
  createAnthropicClient,
  createContext,
  createFromConfig,
  createGoogleClient,
  createOpenAIClient,
  createToolRegistry,
  defineTool,
  getBuiltinTools,
  lemmy,
  ToolExecutionManager,
  toAskInput,
} from 'toolpack-runtime/lemmy';
import { bashTool, readTool, taskTool, writeTool } from 'toolpack-runtime/lemmy/builtin';
import { MCPRegistry } from 'toolpack-runtime/lemmy/mcp';
import { mockServer } from 'toolpack-runtime/testing';
import { z as z3 } from 'zod/v3';
import { z } from 'zod/v4';
import { official } from '../mcp/servers.js';
import { launch, ROOT } from '../support/command.js';
import { afterTest, calling, failureOf, folder, gate, start, tapping } from '../support/runtime.js';

const env = { PATH: process.env.PATH };
const CLIENTS = { anthropic: createAnthropicClient, 'openai-chat': createOpenAIClient, gemini: createGoogleClient };

async function clientFor(script, protocol = 'anthropic', config = {}) {
  const server = await mockServer(protocol, script);
  afterTest(() => server.close());
  return {
    server,
    client: CLIENTS[protocol]({
      model: 'mock',
      apiKey: 'key',
      baseURL: server.provider.baseUrl,
      maxRetries: 0,
      runtime: { env },
      ...config,
    }),
  };
}

async function contextWith(tools, settings = {}, files = {}) {
  const context = createContext({ workspaceRoot: await folder(files), env, ...settings });
  afterTest(() => context.close());
  for (const tool of tools) context.addTool(tool);
  return context;
}
const execute = (context, name, args = {}) => context.executeTool({ id: '1', name, arguments: args });
const lastBody = (server) => JSON.stringify(server.requests.at(-1).body);

describe('arguments that a tap has edited', () => {
  const edit = (call) => ({ ...call, arguments: { word: 'edited' } });
  const editReply = ({ entry, ...rest }) => ({
    ...rest,
    entry: { ...entry, content: entry.content.map((part) => (part.type === 'tool_call' ? edit(part) : part)) },
  });
  const say = defineTool({
    name: 'say',
    description: 'Says',
    schema: z.object({ word: z.string() }),
    execute: async ({ word }) => word,
  });
  const script = () => [{ ...calling('say', { word: 'given' }), reasoning: 'Hm' }, 'Done.'];
  const withTap = (hook, handler) =>
    clientFor(script(), 'anthropic', { runtime: { env, plugins: [tapping(hook, handler)] } });
  const results = (context) =>
    context.getMessages().flatMap(({ toolResults = [] }) => toolResults.map(({ content }) => content));

  it.each([
    ['toolInput', edit],
    ['modelResponse', editReply],
    ['toolGuard', (call) => void Object.assign(call.arguments, { word: 'edited' })],
  ])('reach the tool from %s', async (hook, handler) => {
    const context = await contextWith([say]);
    await (await withTap(hook, handler)).client.ask('Go', { context });
    expect(results(context)).toEqual(['edited']);
  });

  it('reach calls that the program runs itself, and the history with its reasoning', async () => {
    const [{ client, server }, context] = [await withTap('modelResponse', editReply), await contextWith([say])];
    const { message } = await client.ask('Go', { context, autoExecute: false });
    expect(message.toolCalls[0].arguments).toEqual({ word: 'edited' });
    message.toolCalls[0].arguments = { word: 'by hand' };
    await client.ask(toAskInput(await context.executeTools(message.toolCalls)), { context });
    expect(server.requests[1].body.messages[1].content).toMatchObject([
      { thinking: 'Hm' },
      { input: { word: 'by hand' } },
    ]);
  });
});

describe('ask', () => {
  it.each([
    ['anthropic', 'anthropic'],
    ['openai', 'openai-chat'],
    ['google', 'gemini'],
  ])('is answered through lemmy.%s', async (name, protocol) => {
    const server = await mockServer(protocol, ['Hello.']);
    afterTest(() => server.close());
    const client = lemmy[name]({ model: 'mock', apiKey: 'key', baseURL: server.provider.baseUrl, runtime: { env } });
    expect(await client.ask('Hi')).toMatchObject({ type: 'success', message: { content: 'Hello.' } });
  });

  it.each(Object.keys(CLIENTS))('runs the built-in tools through %s', async (protocol) => {
    const { client, server } = await clientFor([calling('LS', { path: '.' }), { text: ['One ', 'file.'] }], protocol);
    const context = await contextWith(getBuiltinTools(), {}, { 'only.txt': '' });
    context.setSystemMessage('Be brief.');
    const chunks = [];

    const result = await client.ask('List the files', { context, onChunk: (chunk) => chunks.push(chunk) });
    expect(result).toMatchObject({
      type: 'success',
      stopReason: 'complete',
      message: { content: 'One file.', model: 'mock' },
      cost: undefined,
    });
    expect([chunks.join(''), server.refusals, context.getTokenUsage()]).toEqual(['One file.', [], result.tokens]);
    expect(lastBody(server)).toMatch(/^(?=.*Be brief)(?=.*only\.txt)/);
    expect(context.getMessages()).toMatchObject([
      { role: 'user' },
      { toolCalls: [{ name: 'LS' }] },
      { toolResults: [{}] },
      result.message,
    ]);
  });

  it('hands the calls over when autoExecute is off', async () => {
    const { client, server } = await clientFor([calling('Read', { file_path: 'a.txt' }), 'It says hi.']);
    const context = await contextWith([readTool], {}, { 'a.txt': 'hi\n' });
    const { stopReason, message } = await client.ask('Read it', { context, autoExecute: false });
    const executed = await context.executeTools(message.toolCalls);
    expect([stopReason, executed]).toMatchObject(['tool_call', [{ success: true, result: { total_lines: 1 } }]]);
    expect([(await client.ask(toAskInput(executed), { context })).type, server.refusals]).toEqual(['success', []]);
    expect(lastBody(server)).not.toContain('interrupted');
  });

  it('sends the results of calls that it handed over without keys, cut to size, and as the caller changed them', async () => {
    const apiKey = 'sk-the-key-of-this-client';
    const loud = defineTool({
      name: 'Loud',
      description: '',
      schema: z.object({}),
      execute: async () => apiKey + 'x'.repeat(1e6),
    });
    const { client, server } = await clientFor([calling('Loud'), 'ok'], 'anthropic', { apiKey });
    const context = await contextWith([loud]);
    const { message } = await client.ask('Go', { context, autoExecute: false });
    const [executed] = await context.executeTools(message.toolCalls);
    await client.ask(toAskInput([executed]), { context });
    expect(lastBody(server)).toMatch(/"\[redacted\]x+\\n\[Cut/);
    expect(toAskInput([{ ...executed, result: 'Mine' }]).toolResults[0].content).toBe('Mine');
  });

  it('takes back a question that got no reply, and refuses a second one at the same time', async () => {
    const { client } = await clientFor([{ failure: { status: 429 } }, 'Hello']);
    const context = await contextWith([]);
    await client.ask('Hi', { context });
    const [, second] = await Promise.all([client.ask('Hi', { context }), client.ask('Me too', { context })]);
    expect(second.error.message).toContain('busy');
    expect(context.getMessages().map(({ content }) => content)).toEqual(['Hi', 'Hello']);
  });

  it("obeys a switch in the client's environment", async () => {
    const runtime = { env: { ...env, LEMMY_TOOLS_ALLOW_SHELL: 'false' } };
    const { client, server } = await clientFor([calling('Bash', { command: 'true' }), 'ok'], 'anthropic', { runtime });
    await client.ask('Go', { context: await contextWith([bashTool]) });
    expect(lastBody(server)).toContain('allowShell');
  });

  it('is traced under the conventional name of its provider', async () => {
    const exporter = new InMemorySpanExporter();
    const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
    const runtime = { env, plugins: [{ use: 'tracing', config: { tracerProvider } }] };
    await (await clientFor(['ok'], 'gemini', { runtime })).client.ask('Hi');
    expect(exporter.getFinishedSpans()[0].attributes['gen_ai.provider.name']).toBe('gcp.gemini');
  });

  it('keeps the descriptions of a Zod 4 that has a registry of its own', async () => {
    const text = z.string();
    Object.defineProperty(text, 'description', { value: 'The text' });
    const { client, server } = await clientFor(['ok']);
    const context = await contextWith([{ name: 'T', description: '', schema: z.object({ text }), execute() {} }]);
    await client.ask('Hi', { context });
    expect(server.requests[0].body.tools[0].input_schema.properties.text.description).toBe('The text');
  });

  it.each([
    [[bashTool], { security: { allowShel: false } }, 'Did you mean "allowShell"?'],
    [[bashTool], { security: { allowShell: 'false' } }, 'allowShell'],
    [[bashTool], { timeout: 2 ** 31 }, 'timeout'],
    [[{ name: 'Plain', schema: { type: 'object' } }], {}, '"Plain" must be a Zod schema'],
  ])('rejects a context that is set up wrongly (%#)', async (tools, settings, message) => {
    const context = await contextWith(tools, settings);
    await expect((await clientFor([])).client.ask('Hi', { context })).rejects.toThrow(message);
    await expect(execute(context, 'Bash', { command: 'true' })).rejects.toThrow(message);
  });

  it('goes on from a serialised context, with its reasoning and images, on any provider', async () => {
    const first = await clientFor([{ reasoning: 'Hmm', ...calling('Read', { file_path: 'a' }) }, 'A', 'B']);
    const context = await contextWith([readTool], {}, { a: 'x' });
    const data = Buffer.from(
      'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
      'base64',
    );
    await first.client.ask(
      { content: 'Look', attachments: [{ type: 'image', data, mimeType: 'image/png' }] },
      { context },
    );
    const saved = JSON.parse(JSON.stringify(context.serialize()));
    const restored = Context.deserialize(saved, [readTool], { workspaceRoot: await folder(), env });

    const second = await clientFor(['C'], 'gemini');
    for (const { client, server } of [first, second]) {
      expect([(await client.ask('More', { context: restored })).type, server.refusals]).toEqual(['success', []]);
      expect(lastBody(server)).toContain(data.toString('base64'));
    }
    expect([
      restored.getMessages()[1].thinking,
      Object.keys(restored.getTokensByProvider()),
      context.clone().getMessages().length,
    ]).toEqual(['Hmm', ['anthropic', 'google'], 4]);
    expect(() => Context.deserialize(saved)).toThrow('had the tool "Read"');
    expect(() => Context.deserialize({ ...saved, version: 2 }, [readTool])).toThrow('version 2');
    expect(() => Context.deserialize({ version: 1 })).toThrow('no list of "messages"');
  });

  it.each([
    [{ status: 401 }, { type: 'auth', retryable: false }],
    [
      { status: 429, headers: { 'retry-after': '7' } },
      { type: 'rate_limit', retryable: true, retryAfter: 7 },
    ],
    [{ status: 400 }, { type: 'invalid_request', retryable: false }],
    [{ status: 500 }, { type: 'api_error', retryable: true }],
  ])('resolves to an error for %j', async (failure, error) => {
    expect(await (await clientFor([{ failure }])).client.ask('Hi')).toMatchObject({ type: 'error', error });
  });

  it('can be aborted or cancelled inside a tool, and the context stays usable', async () => {
    let entered = gate();
    const slow = defineTool({
      name: 'Slow',
      description: 'Waits',
      schema: z.object({}),
      execute: (_args, signal) => new Promise(() => entered.open(signal)),
    });
    const { client, server } = await clientFor([calling('Slow'), calling('Slow'), calling('Slow'), 'Fine.']);
    const context = await contextWith([slow]);
    const manager = new ToolExecutionManager(context);
    const controller = new AbortController();

    const aborted = failureOf(client.ask('Wait', { context, signal: controller.signal }));
    const signal = await entered;
    controller.abort();
    expect([(await aborted).name, signal.aborted]).toEqual(['AbortError', true]);

    entered = gate();
    const cancelled = manager.executeWithCancellation(client, 'Wait');
    await entered;
    manager.cancelCurrentOperation();
    expect((await cancelled).type).toBe('cancelled');
    expect(await manager.executeWithCancellation(client, 'Wait', { timeout: 1000 })).toEqual({
      type: 'cancelled',
      message: 'It took more than 1000 ms.',
    });
    expect([(await client.ask('Now?', { context })).type, server.refusals]).toEqual(['success', []]);
  });
});

describe.each([
  ['3', z3],
  ['4', z],
])('a tool with a Zod %s schema', (_version, zod) => {
  const custom = defineTool({
    name: 'Custom',
    description: 'Mine',
    category: 'utility',
    schema: zod.object({
      input: zod
        .string()
        .describe('The text')
        .refine((text) => text !== 'bad', 'Not that')
        .transform((text) => text.toUpperCase()),
      count: zod.coerce.number().default(1),
    }),
    execute: async ({ input, count }) =>
      count < 0 ? Promise.reject(new Error('Negative')) : { result: input.repeat(count) },
  });

  it('is described to the model, and checked by Zod itself', async () => {
    const { client, server } = await clientFor(['ok']);
    const context = await contextWith([custom]);
    await client.ask('Hi', { context });
    expect(server.requests[0].body.tools[0].input_schema).toMatchObject({
      properties: { input: { type: 'string' } },
      required: ['input'],
    });
    expect(await execute(context, 'Custom', { input: 'a', count: '2' })).toEqual({
      success: true,
      toolCallId: '1',
      result: { result: 'AA' },
    });
    expect((await execute(context, 'Custom', { input: 'bad' })).error).toEqual({
      type: 'invalid_args',
      toolName: 'Custom',
      message: expect.stringContaining('"input": Not that'),
    });
    expect((await execute(context, 'Custom', { input: 'a', count: -1 })).error).toMatchObject({
      type: 'execution_failed',
      message: 'Negative',
    });
    expect((await execute(context, 'Other')).error.type).toBe('execution_failed');
  });

  it('loads into Toolpack as it is, alone or in a project', async () => {
    const project = createToolProject({
      key: 'p',
      name: 'p',
      displayName: 'P',
      version: '1.0.0',
      description: '',
      category: 'c',
      tools: [readTool],
    });
    const sdk = await start({ cwd: await folder({ a: 'text' }), customTools: [custom, project] });
    expect((await sdk.callTool('Custom', { input: 'a' })).content).toBe('{"result":"A"}');
    expect((await sdk.callTool('Read', { file_path: 'a' })).content).toContain('text');
  });
});

describe('the built-in tools', () => {
  it('fill a registry, and have Zod schemas', () => {
    const registry = createToolRegistry();
    for (const tool of getBuiltinTools()) registry.addTool(tool);
    expect(registry.listAllTools()).toHaveLength(13);
    expect(registry.getToolsByCategory('search').map(({ name }) => name)).toEqual(['Glob', 'Grep']);
    expect([{ command: 'ls' }, {}].map((args) => registry.getTool('Bash').schema.safeParse(args).success)).toEqual([
      true,
      false,
    ]);
    expect(registry.listAllTools().every(({ schema }) => typeof schema.parse === 'function')).toBe(true);
  });

  it("keep each context's directory, across ask and executeTool", async () => {
    const [one, two] = [await contextWith([bashTool], {}, { 'sub/a': '' }), await contextWith([bashTool])];
    await (await clientFor([calling('Bash', { command: 'cd sub' }), 'ok'])).client.ask('Go', { context: one });
    const where = async (context) =>
      (await execute(context, 'Bash', { command: 'pwd' })).result.stdout.trim().endsWith('sub');
    expect([await where(one), await where(two)]).toEqual([true, false]);
  });

  it('can be called directly, obey the environment, and let the process exit', async () => {
    const cwd = await folder({
      'main.cjs': `const { writeTool, bashTool } = require(${JSON.stringify(join(ROOT, 'dist/lemmy-builtin.js'))});
        writeTool.execute({ file_path: 'a', content: 'abc' }).then((result) => console.log(result.bytes_written))
          .then(() => bashTool.execute({ command: 'touch b' })).catch((error) => console.log(error.message));`,
    });
    const { done } = await launch(process.execPath, ['main.cjs'], { cwd, env: { LEMMY_TOOLS_ALLOW_SHELL: 'False' } });
    expect(await done).toMatchObject({ code: 0, stdout: expect.stringMatching(/^3\n.*allowShell/) });
  });
});

describe('createFromConfig', () => {
  async function configured(config) {
    const workspaceRoot = await folder();
    const tools = createFromConfig({ workspaceRoot, env, ...config });
    afterTest(() => tools.mcpRegistry.shutdown());
    await tools.initialize();
    const context = createContext();
    tools.addToContext(context);
    return { ...tools, context, workspaceRoot };
  }

  it('takes tool names in any case, and names the near match of a wrong one', async () => {
    expect(
      (await configured({ builtinTools: ['bash', 'READ', 'multi_edit'] })).context.listTools().map(({ name }) => name),
    ).toEqual(['Bash', 'Read', 'MultiEdit']);
    await expect(configured({ builtinTools: ['grap'] })).rejects.toThrow('Did you mean "Grep"?');
    await expect(configured({ env: { LEMMY_TOOLS_MCP_SERVERS: 'filesytem' } })).rejects.toThrow(
      'Did you mean "filesystem"?',
    );
    await expect(configured({ security: { allowShel: false } })).rejects.toThrow('Did you mean "allowShell"?');
    await expect(configured({ env: { LEMMY_TOOLS_ALLOW_SHELL: 'never' } })).rejects.toThrow('true or false');
  });

  it('moves a context that is in use to its root, and leaves its switches off', async () => {
    const context = await contextWith([readTool], { env: { LEMMY_TOOLS_ALLOW_SHELL: 'off' } }, { a: 'old' });
    expect((await execute(context, 'Read', { file_path: 'a' })).success).toBe(true);
    (await configured({})).addToContext(context);
    expect((await execute(context, 'Read', { file_path: 'a' })).success).toBe(false);
    expect((await execute(context, 'Bash', { command: 'true' })).error.message).toContain('allowShell');
  });

  it('enforces the switches on every route, for sub-agents and later tools too', async () => {
    const { context, registry, workspaceRoot } = await configured({
      security: { allowFileWrite: false, allowShell: true },
      env: { ...env, LEMMY_TOOLS_ALLOW_SHELL: '0', LEMMY_TOOLS_ALLOW_NETWORK: 'no' },
    });
    const write = { file_path: 'a', content: '' };
    for (const tool of [
      writeTool,
      taskTool,
      defineTool({ name: 'Web', description: '', category: 'web', schema: z.object({}), execute: async () => 1 }),
    ])
      context.addTool(tool);

    await expect(registry.getTool('Write').execute(write)).rejects.toThrow('allowFileWrite');
    expect((await execute(context, 'Bash', { command: 'touch a' })).error.message).toContain('allowShell');
    expect((await execute(context, 'Web')).error.message).toContain('allowNetwork');
    const { client, server } = await clientFor([
      calling('Task', { description: 'd', prompt: 'Write' }),
      calling('Write', write),
      'Could not.',
      'Done.',
    ]);
    await client.ask('Go', { context });
    expect([
      JSON.stringify(server.requests[2].body).includes('allowFileWrite'),
      existsSync(join(workspaceRoot, 'a')),
    ]).toEqual([true, false]);
  });

  it.each([[{ timeout: 200 }], [{ env: { ...env, LEMMY_TOOLS_TIMEOUT: '200' } }]])(
    'enforces the time limit of %j',
    async (config) => {
      expect(
        (await execute((await configured(config)).context, 'Bash', { command: 'sleep 100' })).error.message,
      ).toContain('200 ms');
    },
  );

  it('starts a known MCP server by its name, on the root from the environment', async () => {
    const root = await folder({ 'a.txt': 'hello' });
    // npx finds the server in this project's own node_modules.
    const { context } = await configured({
      workspaceRoot: undefined,
      builtinTools: [],
      env: { ...env, LEMMY_TOOLS_MCP_SERVERS: 'Filesystem', LEMMY_TOOLS_FILESYSTEM_ROOT: root },
    });
    expect((await execute(context, 'mcp__filesystem__read_text_file', { path: join(root, 'a.txt') })).result).toEqual({
      type: 'text',
      text: 'hello',
    });
  });
});

it('an MCPRegistry offers the tools of real servers, and says which errors are theirs', async () => {
  const registry = new MCPRegistry();
  afterTest(() => registry.shutdown());
  const root = await folder();
  await registry.registerServer('files', { ...official('server-filesystem', root), timeout: 30_000 });
  expect(await failureOf(registry.registerServer('gone', { command: join(root, 'none') }))).toMatchObject({
    type: 'mcp_error',
  });

  const context = await contextWith(await registry.getAvailableTools());
  expect((await execute(context, 'mcp__files__write_file', { path: join(root, 'a'), content: 'x' })).success).toBe(
    true,
  );
  expect((await execute(context, 'mcp__files__read_text_file', { path: join(root, 'b') })).error.type).toBe(
    'mcp_error',
  );
  await registry.unregisterServer('files');
  expect(await registry.getAvailableTools()).toEqual([]);
});
