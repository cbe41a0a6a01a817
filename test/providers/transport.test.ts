import { connect as openSocket } from 'node:net';
import { PassThrough } from 'node:stream';
import { brotliCompressSync, constants, createBrotliCompress, createGzip, gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { eventually, failureOf, start } from '../support/runtime.js';
import { collect, connect, listen, mock, sse, user } from './support.js';

const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
const HELLO = sse(chunk({ content: 'Hello' }, 'stop'), '[DONE]');

async function against(handler, settings = {}) {
  const server = await listen(handler);
  const providers = { openai: { baseUrl: server.url, ...settings } };
  return { server, sdk: await start({ providers, tools: { autoExecute: false }, retry: { maxRetries: 0 } }) };
}

const answering = async (body) => (await against((_, response) => response.end(body))).sdk.generate('Hi');

/** Compressed as far as a server has flushed it, without the format's closing bytes. */
const FLUSHED = {
  identity: (text) => text,
  gzip: (text) => gzipSync(text, { finishFlush: constants.Z_SYNC_FLUSH }),
  br: (text) => brotliCompressSync(text, { finishFlush: constants.BROTLI_OPERATION_FLUSH }),
};

it.each([
  ['identity', HELLO],
  ['gzip', gzipSync(HELLO)],
])('uses one connection for many requests (%s)', async (encoding, body) => {
  const sockets = new Set();
  const { sdk } = await against((request, response) => {
    sockets.add(request.socket);
    response.setHeader('content-encoding', encoding).end(body);
  });
  for (let count = 0; count < 3; count++) await sdk.generate('Hi');
  expect(sockets.size).toBe(1);
});

it.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['BR', brotliCompressSync],
  ['Identity', Buffer.from],
])('reads a stream in %s', async (encoding, compress) => {
  const { sdk } = await against((_, response) => response.setHeader('content-encoding', encoding).end(compress(HELLO)));
  expect((await sdk.generate('Hi')).content).toBe('Hello');
});

it('finishes at the end marker, even if the server keeps the stream open', async () => {
  const { sdk } = await against((_, response) => response.write(HELLO));
  expect((await sdk.generate('Hi')).content).toBe('Hello');
});

it.each(Object.keys(FLUSHED))('closes the connection when the reader leaves (%s)', async (encoding) => {
  let isClosed = false;
  const { sdk } = await against((_, response) => {
    response.on('close', () => {
      isClosed = true;
    });
    response.setHeader('content-encoding', encoding).write(FLUSHED[encoding](sse(chunk({ content: 'Hel' }))));
  });
  for await (const _ of sdk.stream({ messages: [user('Hi')] })) break;
  await eventually(() => expect(isClosed).toBe(true));
});

it('gives up on a server that never answers', async () => {
  const { sdk } = await against(() => {}, { idleTimeoutMs: 50 });
  expect((await failureOf(sdk.generate('Hi'))).code).toBe('TIMEOUT_ERROR');
});

it.each([
  ['in mid-reply', sse(chunk({ content: 'Hel' })), { code: 'TIMEOUT_ERROR' }],
  ['after the end marker', HELLO, { content: 'Hello' }],
])('hangs up on a fetch that falls silent %s', async (_, body, outcome) => {
  let isClosed = false;
  const stall = (_, response) => {
    response.on('close', () => {
      isClosed = true;
    });
    response.write(body);
  };
  const { sdk } = await against(stall, { fetch, idleTimeoutMs: 1000 });
  expect(await sdk.generate('Hi').catch((error) => error)).toMatchObject(outcome);
  await eventually(() => expect(isClosed).toBe(true));
});

it('aborts a fetch in mid-reply', async () => {
  const controller = new AbortController();
  const { sdk } = await against((_, response) => response.write(sse(chunk({ content: 'Hel' }))), { fetch });
  const read = async () => {
    for await (const _ of sdk.stream({ messages: [user('Hi')], signal: controller.signal })) controller.abort();
  };
  expect((await failureOf(read())).name).toBe('AbortError');
});

it('names the address that it could not reach', async () => {
  const { sdk, server } = await against((request) => request.socket.destroy());
  const { code, message } = await failureOf(sdk.generate('Hi'));
  expect([code, message]).toEqual([
    'CONNECTION_ERROR',
    `"openai" could not be reached at ${server.url}: socket hang up`,
  ]);
});

it('does not take the key along a redirect', async () => {
  let visits = 0;
  const elsewhere = await listen((_, response) => response.end(String(++visits)));
  const { sdk } = await against((_, response) => response.writeHead(307, { location: elsewhere.url }).end());
  expect((await failureOf(sdk.generate('Hi'))).message).toContain(`redirects to ${elsewhere.url}`);
  expect(visits).toBe(0);
});

it('goes through the proxy that the environment names', async () => {
  const server = await mock('anthropic', ['Proxied']);
  const tunnels = [];
  const proxy = await listen();
  proxy.on('connect', (request, socket) => {
    tunnels.push(request.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const upstream = openSocket(new URL(server.provider.baseUrl).port, '127.0.0.1');
    for (const end of [socket, upstream]) end.on('error', () => {});
    socket.pipe(upstream).pipe(socket);
  });
  // Only the proxy ever sees this name.
  const providers = { it: { ...server.provider, baseUrl: 'http://model.invalid' } };
  const sdk = await start({ providers, env: { HTTP_PROXY: proxy.url } });
  expect((await sdk.generate('Hi')).content).toBe('Proxied');
  expect(tunnels).toEqual(['model.invalid:80']);
});

it.each(['openai (chat)', 'anthropic', 'gemini', 'ollama'])(
  "uses the user's fetch, headers and fields (%s)",
  async (target) => {
    const own = (url, init) => fetch(url, { ...init, headers: { ...init.headers, 'x-via': 'own' } });
    const settings = { fetch: own, headers: { 'X-Team': 'blue' }, extraBody: { seed: 7 } };
    const { sdk, server } = await connect(target, ['Hi'], { settings });
    expect((await sdk.generate('Hi')).content).toBe('Hi');
    expect(server.requests[0]).toMatchObject({ headers: { 'x-via': 'own', 'x-team': 'blue' }, body: { seed: 7 } });
  },
);

it.each([
  ['a BOM', `\ufeff${HELLO}`],
  ['CRLF', HELLO.replaceAll('\n', '\r\n')],
  ['comments, null chunks and empty events', `: waiting\n\n${sse('null', '', {})}${HELLO}`],
  ['no [DONE]', sse(chunk({ content: 'Hello' }, 'stop'))],
  ['no finish_reason', sse(chunk({ content: 'Hello' }), '[DONE]')],
  [
    'a reply in one piece',
    JSON.stringify({ choices: [{ message: { content: 'Hello' }, finish_reason: 'stop' }] }, null, 2),
  ],
])('reads a stream with %s', async (_, body) => {
  expect((await answering(body)).content).toBe('Hello');
});

it.each([
  ['an error in place of the stream', '{"error":{"code":429,"message":"Slow down"}}', 'RATE_LIMIT_ERROR'],
  ['an overflow', '{"error":"input length and `max_tokens` exceed context limit"}', 'CONTEXT_OVERFLOW'],
  ['a web page', '<!doctype html><title>Sign in</title>', 'PROVIDER_ERROR'],
  ['an event that is not JSON', sse('{"choices":', '[DONE]'), 'PROVIDER_ERROR'],
  ['finish_reason "error"', sse(chunk({}, 'error'), '[DONE]'), 'PROVIDER_ERROR'],
  ['an empty body', '', 'CONNECTION_ERROR'],
  ['[DONE] alone', sse('[DONE]'), 'CONNECTION_ERROR'],
])('fails on %s', async (_, body, code) => {
  expect((await failureOf(answering(body))).code).toBe(code);
});

const part = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });
const _ = undefined;

it.each([
  [
    'interleaved by index',
    [part(0, 'a', 'f', '{"n"'), part(1, 'b', 'f', '{"n"'), part(0, _, _, ':1}'), part(1, _, _, ':2}')],
  ],
  ['without an index', [part(_, 'a', 'f', '{"n"'), part(_, _, _, ':1}'), part(_, 'b', 'f', '{"n":2}')]],
  ['without an index or ids', [part(_, '', 'f', '{"n":1}'), part(_, '', 'f', ''), part(_, '', _, '{"n":2}')]],
  ['all under one index', [part(0, 'a', 'f', '{"n":1}'), part(0, 'b', 'f', '{"n":2}')]],
  [
    'with a new id and the name each time',
    [part(0, 'a', 'f', '{"n"'), part(0, 'b', 'f', ':1}'), part(1, 'c', 'f', '{"n":2}')],
  ],
  ['with the name last, or an object', [part(0, 'a', _, '{"n":1}'), part(0, _, 'f', ''), part(1, 'b', 'f', { n: 2 })]],
])('joins call fragments that come %s', async (_title, fragments) => {
  const response = await answering(sse(...fragments.map((item) => chunk({ tool_calls: [item] })), chunk({}, 'stop')));
  expect(response.tool_calls.map(({ name, arguments: args }) => `${name}${args.n}`)).toEqual(['f1', 'f2']);
});

it('shows reasoning once when it comes under both names', async () => {
  const body = sse(chunk({ reasoning: 'Hm', reasoning_content: 'Hm' })) + HELLO;
  const { sdk } = await against((_, response) => response.end(body));
  expect((await collect(sdk.stream({ messages: [user('Hi')] }))).flatMap(({ reasoning }) => reasoning ?? [])).toEqual([
    'Hm',
  ]);
});

it('keeps the bodies of overlapping requests apart', async () => {
  const echo = ({ body }) => [...new Set(body.messages.at(-1).content)].join('');
  const { sdk } = await connect('xai', echo);
  const letters = [...'abcdef'];
  const askTwice = async (letter, index) => {
    await sdk.generate(letter.repeat(1 + index * 400_000));
    return (await sdk.generate(letter.repeat(2_000_000))).content;
  };
  expect(await Promise.all(letters.map(askTwice))).toEqual(letters);
});

it('keeps small and large pieces of overlapping requests in order', async () => {
  const { sdk, server } = await connect('xai', () => 'Done');
  const histories = [...'abcdef'].map((letter) =>
    [9000, 40_000, 3, 8000, 16_000, 17_000, 70_000, 5].map((length) => user(`${letter}é`.repeat(length))),
  );
  for (let pass = 0; pass < 2; pass++) await Promise.all(histories.map((messages) => sdk.generate({ messages })));
  const sent = server.requests.map(({ body }) => body.messages.filter(({ role }) => role === 'user'));
  expect(sent.map(JSON.stringify).sort()).toEqual([...histories, ...histories].map(JSON.stringify).sort());
});

it('reads a reply that arrives a byte at a time, through its BOM and its characters', async () => {
  const { sdk } = await against(async (_, response) => {
    for (const byte of Buffer.from(`\ufeff${sse(chunk({ content: 'é€😀' }, 'stop'), '[DONE]')}`)) {
      await new Promise((resolve) => response.write(Buffer.of(byte), () => setTimeout(resolve, 1)));
    }
    response.end();
  });
  expect((await sdk.generate('Hi')).content).toBe('é€😀');
});

describe.each(Object.keys(FLUSHED))('a stream in %s', (encoding) => {
  const opening = sse(chunk({ content: 'Hel' }), chunk({ content: 'lo' }));

  it.each([
    ['a whole reply', HELLO, undefined],
    ['part of a reply', opening, 'CONNECTION_ERROR'],
    ['the text before a malformed event', opening + sse('{"choices":'), 'PROVIDER_ERROR'],
    ['the text before an error event', opening + sse({ error: { code: 429 } }), 'RATE_LIMIT_ERROR'],
  ])('loses nothing of %s when the connection closes right behind it', async (_title, body, code) => {
    const { sdk } = await against((request, response) => {
      response.setHeader('content-encoding', encoding);
      request.resume().on('end', () => response.write(FLUSHED[encoding](body), () => response.destroy()));
    });
    let text = '';
    sdk.on('event', (event) => (text += event.type === 'text_delta' ? event.text : ''));
    expect((await sdk.generate('Hi').catch((error) => error)).code).toBe(code);
    expect(text).toBe('Hello');
  });

  it('passes each delta on before the next one is sent', async () => {
    const sender = { identity: () => new PassThrough(), gzip: createGzip, br: createBrotliCompress }[encoding]();
    const letters = [...'Hello'];
    const sendNext = () => {
      if (letters.length === 0) return sender.end(sse(chunk({}, 'stop'), '[DONE]'));
      sender.write(sse(chunk({ content: letters.shift() })));
      sender.flush?.();
    };
    const { sdk } = await against((_, response) => sender.pipe(response.setHeader('content-encoding', encoding)));
    const deltas = [];
    sendNext();
    for await (const { delta } of sdk.stream({ messages: [user('Hi')] })) {
      if (!delta) continue;
      deltas.push(delta);
      sendNext();
    }
    expect(deltas).toEqual([...'Hello']);
  });
});

it('sends a message as it is now, after its owner has changed it', async () => {
  const { sdk } = await connect('xai', ({ body }) => body.messages.at(-1).content);
  const messages = [user('First')];
  await sdk.generate({ messages });
  messages[0].content = 'Second';
  expect((await sdk.generate({ messages })).content).toBe('Second');
});
