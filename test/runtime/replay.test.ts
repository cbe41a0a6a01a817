import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { InvalidRequestError, RateLimitError } from 'toolpack-runtime';
import { collect, KEY, listen, mock, PNG, TARGETS, user, weather } from '../providers/support.js';
import { pdfOf } from '../support/pdf.js';
import { calling, failureOf, folder, gate, plugin, start, startScripted, tapping, tool } from '../support/runtime.js';

const newFile = async () => join(await folder(), 'recordings', 'test.yaml');
const replay = (file, config) => ({ use: 'replay', config: { file, ...config } });

/** A runtime in a new folder, with no provider but what the recording stands in for. */
const player = (file, { config, plugins = [], ...options } = {}) =>
  start({ ...options, plugins: [...plugins, replay(file, config)] });

async function recorder(script, { plugins = [], ...options } = {}) {
  const file = await newFile();
  const { sdk } = await startScripted(script, { ...options, plugins: [...plugins, replay(file)] });
  return { sdk, file };
}

/** A provider whose `stream` is given. */
const provider = (stream) =>
  plugin('own', (ctx) => ctx.add('providers', { name: 'own', defaultModel: () => 'own-1', stream }));

describe('a recording', () => {
  it.each(Object.keys(TARGETS))('of %s plays delta for delta, with no key and no request', async (target) => {
    const file = await newFile();
    const script = [
      { reasoning: 'Let me look', ...calling('weather.get', { city: 'Oslo' }) },
      { text: ['It is ', 'sunny in', ' Oslo.'] },
    ];
    const server = await mock(target, script);
    const streamed = async (settings) => {
      const sdk = await player(file, { providers: { it: settings }, customTools: [weather] });
      const chunks = await collect(sdk.stream(`Weather? My key is ${settings.apiKey ? KEY : '[redacted]'}`));
      return chunks.map(({ delta, usage, finish_reason }) => ({ delta, usage, finish_reason }));
    };
    const recorded = await streamed(server.provider);
    expect(recorded.filter(({ delta }) => delta).length).toBeGreaterThan(1);
    expect(await readFile(file, 'utf8')).not.toContain(KEY);

    const requests = [];
    const { url } = await listen((request, response) => requests.push(request.url) && response.end());
    expect(await streamed({ ...server.provider, baseUrl: url, apiKey: undefined })).toEqual(recorded);
    expect(requests).toEqual([]);
  });

  it('does not ask Ollama for its default model, but notices a change of the configured one', async () => {
    const file = await newFile();
    const { provider: settings } = await mock('ollama', ['Hello']);
    const ask = async (more) =>
      (await player(file, { providers: { it: { ...settings, model: undefined, ...more } } })).generate('Hi');
    await ask();
    const requests = [];
    const { url } = await listen((request, response) => requests.push(request.url) && response.end());
    expect([(await ask({ baseUrl: url })).content, requests]).toEqual(['Hello', []]);
    await expect(ask({ baseUrl: url, model: 'other' })).rejects.toThrow(/at model:\n.*\n {2}now: +"other"/);
  });

  it('is a file that people can read, and that later releases play', async () => {
    const script = [calling('weather.get', { city: 'Oslo' }), 'Sunny.\nEnjoy it.'];
    const { sdk, file } = await recorder(script, { customTools: [weather] });
    await sdk.generate('Weather?');
    const saved = 'test/runtime/replay-1.yaml';
    expect(await readFile(file, 'utf8')).toContain('- text: |-\n        Sunny.\n        Enjoy it.');
    const played = await player(join(process.cwd(), saved), { customTools: [weather], config: { record: false } });
    expect((await played.generate('Weather?')).content).toBe('Sunny.\nEnjoy it.');
  });

  it('holds each message of a long conversation once, and no image', async () => {
    const { sdk, file } = await recorder([calling('note'), calling('note'), calling('note'), 'Done'], {
      customTools: [tool('note')],
    });
    const content = [
      { type: 'text', text: 'Take notes' },
      { type: 'image_data', image_data: { data: PNG, mimeType: 'image/png' } },
    ];
    await sdk.generate({ messages: [user(content)] });
    const text = await readFile(file, 'utf8');
    expect(['Take notes', 'The note tool', PNG].map((part) => text.split(part).length - 1)).toEqual([1, 1, 0]);
  });

  it.each([
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['a BOM', (text) => `\ufeff${text}`],
    ['no last line end', (text) => text.trimEnd()],
  ])('plays when it was saved with %s', async (_how, change) => {
    const reply = 'one\n  two \n\nthree\r\nyes: no # 😀\n';
    const { sdk, file } = await recorder([reply]);
    await sdk.generate('first\nsecond\n');
    await writeFile(file, change(await readFile(file, 'utf8')));
    expect((await (await player(file)).generate('first\r\nsecond\r\n')).content).toBe(reply);
  });

  it('plays in another folder, on another day and with other ids, which the replies then quote', async () => {
    const app = (today, ticket) => {
      const [id, closed] = [randomUUID(), []];
      const open = tool('open', (_args, { workspaceRoot }) => `${id} ${ticket} in ${workspaceRoot}/tickets`);
      const customTools = [open, tool('close', (args) => void closed.push(args))];
      return {
        id,
        closed,
        options: { customTools, systemPrompt: `It is ${today.toISOString()}, ${today.toDateString()}.` },
      };
    };
    const [then, cwd] = [app(new Date(2020, 0, 5), 'T-1'), await folder()];
    const closing = calling('close', { id: then.id, ticket: 'T-1', path: `${cwd}/tickets` });
    const { sdk, file } = await recorder([calling('open'), closing, 'Closed'], { ...then.options, cwd });
    await sdk.generate('Go');
    expect(await readFile(file, 'utf8')).not.toContain(cwd);

    const [now, elsewhere] = [app(new Date(2031, 10, 21), 'T-207'), await folder()];
    const played = await player(file, { ...now.options, cwd: elsewhere, config: { ignore: ['T-\\d+'] } });
    expect((await played.generate('Go')).content).toBe('Closed');
    expect(now.closed).toEqual([{ id: now.id, ticket: 'T-207', path: `${elsewhere}/tickets` }]);
  });

  it('may lie in the project that the coding prompt lists', async () => {
    const options = { cwd: await folder(), plugins: ['coding-prompt', 'fs-tools', replay('bug.yaml')] };
    await (await startScripted(['Recorded'], options)).sdk.generate('Hi');
    expect((await (await start(options)).generate('Hi')).content).toBe('Recorded');
  });

  it('answers parallel requests in any order, and equal ones in the order of the recording', async () => {
    const { sdk, file } = await recorder(['A', 'B', 'second A', 'first', 'last']);
    const questions = ['a', 'b', 'a', 'on 2020-01-01', 'on 2020-12-31'];
    for (const question of questions) await sdk.generate(question);
    const played = await player(file);
    const answers = await Promise.all(questions.toReversed().map((question) => played.generate(question)));
    expect(answers.map(({ content }) => content)).toEqual(['last', 'first', 'A', 'B', 'second A']);
    await expect(played.generate('b')).rejects.toThrow('as number 2, which has been played');
  });

  it('plays errors and retries, and half a reply before a failure', async () => {
    const file = await newFile();
    let attempts = 0;
    const failing = provider(async (_request, reply) => {
      if (attempts++ > 0) reply.text('Half');
      throw new RateLimitError(`Slow down ${attempts}`, 0);
    });
    const outcome = async (plugins) => {
      const events = [];
      const sdk = await player(file, {
        plugins: [...plugins, tapping('event', (event) => events.push(event.message ?? event.text))],
      });
      const error = await failureOf(sdk.generate('Hi'));
      return [error instanceof RateLimitError, error.retryAfter, ...events.filter(Boolean)];
    };
    const expected = [true, 0, 'Slow down 1', 'Half', 'Slow down 2'];
    expect([await outcome([failing]), await outcome([])]).toEqual([expected, expected]);
  });

  it('plays the search for a part that the server refuses, and the sources of the answer', async () => {
    const file = await newFile();
    const sources = [{ url: 'https://example.com/' }];
    const picky = provider(async ({ entries }, reply) => {
      if (JSON.stringify(entries).includes('forbidden')) throw new InvalidRequestError('No.');
      reply.text('Fine');
      return { finishReason: 'stop', sources };
    });
    const messages = [user('A forbidden word'), { role: 'assistant', content: 'Hm' }, user('Go on')];
    for (const plugins of [[picky], []])
      expect(await (await player(file, { plugins })).generate({ messages })).toMatchObject({
        content: 'Fine',
        sources,
      });
  });

  it('plays a request with a PDF that the model read itself', async () => {
    const [file, server] = [await newFile(), await mock('anthropic', ['An invoice'])];
    const ask = async (text, options) => {
      const part = { type: 'file', file: { data: pdfOf(text), mimeType: 'application/pdf', name: 'a.pdf' } };
      return (await player(file, options)).generate({ messages: [user([part])] });
    };
    await ask('Invoice', { providers: { it: server.provider } });
    expect((await ask('Invoice')).content).toBe('An invoice');
    await expect(ask('Letter')).rejects.toThrow('at messages[0].user.sha256');
  });

  it('plays a search for tools with a model that takes them within the conversation', async () => {
    const script = [calling('tool_search', { query: 'read a file' }), 'Found it'];
    const [file, server] = [await newFile(), await mock('anthropic', script)];
    const ask = async (providers) =>
      (await player(file, { providers, tools: { enabled: true, show: 'core' } })).generate('Go');
    await ask({ it: { ...server.provider, models: { [TARGETS.anthropic.model]: { defersTools: true } } } });
    expect((await ask()).content).toBe('Found it');
  });

  it('plays a reply up to where it was aborted', async () => {
    const file = await newFile();
    const stalling = provider((_request, reply) => reply.text('Once upon') ?? gate());
    for (const plugins of [[stalling], []]) {
      const stop = new AbortController();
      const aborting = tapping('event', ({ text }) => text === 'Once upon' && setImmediate(() => stop.abort()));
      const sdk = await player(file, { plugins: [...plugins, aborting] });
      expect((await failureOf(sdk.generate({ messages: [user('Hi')], signal: stop.signal }))).code).toBe('ABORTED');
    }
  });

  it('is not made by a run whose key is refused', async () => {
    const [file, server] = [await newFile(), await mock('anthropic', ['Hi'])];
    const sdk = await player(file, { providers: { it: { ...server.provider, apiKey: 'wrong' } } });
    expect([(await failureOf(sdk.generate('Hi'))).code, existsSync(file)]).toEqual(['AUTHENTICATION_ERROR', false]);
  });
});

describe('tools under a recording', () => {
  const script = () => [calling('Task', { description: 'd', prompt: 'Count' }), calling('count'), 'Counted', 'Done'];
  const app = (count, config) => ({
    config,
    customTools: [tool('count', count)],
    plugins: [
      'task-tools',
      tapping('toolResult', (result) => ({ ...result, content: `${result.content.replace('private', '*')}!` })),
    ],
  });
  const recorded = async () => {
    const { config, ...options } = app(() => 'private 1');
    const { sdk, file } = await recorder(script(), options);
    await sdk.generate('Go');
    return file;
  };

  it("run for real, and a sub-agent's first difference is what fails the request", async () => {
    const file = await recorded();
    expect(await readFile(file, 'utf8')).not.toContain('private');
    expect(
      (
        await (
          await player(
            file,
            app(() => 'private 1'),
          )
        ).generate('Go')
      ).content,
    ).toBe('Done');
    expect(
      await failureOf(
        (
          await player(
            file,
            app(() => 'private 2'),
          )
        ).generate('Go'),
      ),
    ).toMatchObject({
      code: 'REPLAY_MISMATCH',
      message: expect.stringContaining('request 3 at messages[2].result:\n  recorded: "* 1!"\n  now:      "* 2!"'),
    });
  });

  it.each([[true], [['count']]])('are played with tools: %j', async (tools) => {
    const ran = [];
    const sdk = await player(
      await recorded(),
      app(() => ran.push('count'), { tools }),
    );
    expect([(await sdk.generate('Go')).content, ran]).toEqual(['Done', []]);
  });
});

describe('a recording that does not fit', () => {
  async function recorded() {
    const { sdk, file } = await recorder([calling('weather.get', { city: 'Oslo' }), 'Sunny'], {
      customTools: [weather],
    });
    await sdk.generate(`${'Some words. '.repeat(100)}Weather?`);
    return { file, text: await readFile(file, 'utf8'), question: `${'Some words. '.repeat(100)}Weather?` };
  }

  it('shows the first difference', async () => {
    const { file, question } = await recorded();
    const ask = async (options, request) =>
      (await player(file, { customTools: [weather], ...options })).generate(request);
    await expect(ask({}, question.replace('?', '!'))).rejects.toThrow(
      /messages\[0\]\.user:\n {2}recorded: ….{40}\?"\n {2}now: +….{40}!"/,
    );
    await expect(ask({ systemPrompt: 'Be brief' }, question)).rejects.toThrow('at system:');
    await expect(ask({ customTools: [{ ...weather, description: 'New' }] }, question)).rejects.toThrow(
      'at tools.weather.get.description:',
    );
    await expect(ask({}, { messages: [user(question)], temperature: 1 })).rejects.toThrow('at options.temperature:');
  });

  it('plays as far as it goes when it was cut short, wherever that was', async () => {
    const { file, text, question } = await recorded();
    await writeFile(file, text.slice(0, text.indexOf('- request: 2')));
    await expect((await player(file, { customTools: [weather] })).generate(question)).rejects.toThrow(
      'ends before this request',
    );
    await writeFile(file, text.slice(0, text.lastIndexOf('reply:')));
    await expect(player(file)).rejects.toThrow(/cannot be played.*damaged or cut short/);
  });

  it.each([
    ['{ "name": "package" }', 'It is not a recording'],
    ['- format: 2', 'format 2 is newer'],
    ['- format: 1\n<<<<<<< HEAD\n- a: [', 'cannot be played'],
  ])('is refused and left alone if it is %j', async (text, problem) => {
    const cwd = await folder({ file: text });
    await expect(player('file', { cwd })).rejects.toThrow(problem);
    expect(await readFile(join(cwd, 'file'), 'utf8')).toBe(text);
  });

  it('is an error when it is missing and "record" is false, or when two runtimes write it', async () => {
    await expect(player(await newFile(), { config: { record: false } })).rejects.toThrow('There is no recording');
    const { sdk, file } = await recorder(['One']);
    const other = await startScripted(['Two'], { plugins: [replay(file)] });
    await sdk.generate('Hi');
    await expect(other.sdk.generate('Hi')).rejects.toThrow('Another runtime is recording');
  });
});
