import { Readable } from 'node:stream';
import { expect, it } from '@jest/globals';
import { serve } from '../agents/support.js';
import { eventually, failureOf, gate, plugin, tapping } from '../support/runtime.js';

const urlOf = async (...plugins) => (await serve([], { plugins })).serverUrl.replace('ws', 'http');
const answering = (makeBody) => urlOf(tapping('httpRequest', (request) => ({ body: makeBody(request) })));
const next = async (reader) => Buffer.from((await reader.read()).value).toString();

it('sends each piece as it comes', async () => {
  const go = gate();
  const url = await answering(async function* () {
    yield 'First';
    yield Buffer.from(await go);
  });
  const reader = (await fetch(url)).body.getReader();
  expect(await next(reader)).toBe('First');
  go.open('Second');
  expect([await next(reader), (await reader.read()).done]).toEqual(['Second', true]);
});

it.each([
  ['a Node stream', () => Readable.from(['a', 'b'])],
  ['a web stream', () => new Response('ab').body],
])('takes %s', async (_kind, makeBody) => {
  expect(await (await fetch(await answering(makeBody))).text()).toBe('ab');
});

it.each(['GET', 'HEAD'])('ends an endless body when its client has gone (%s)', async (method) => {
  const ended = gate();
  const url = await answering(({ signal }) =>
    new Readable({
      read() {
        this.push('x'.repeat(1000));
      },
    }).on('close', () => ended.open(signal)),
  );
  await (await fetch(url, { method })).body?.cancel();
  const signal = await ended;
  await eventually(() => expect(signal.aborted).toBe(true));
});

it('cuts the connection when the body fails, so that a part is not taken for the whole', async () => {
  const go = gate();
  const url = await answering(async function* () {
    yield 'Part';
    throw new Error(await go);
  });
  const response = await fetch(url);
  go.open('The disk went');
  expect((await failureOf(response.text())).message).toBe('terminated');
  expect((await fetch(`${url}/health`)).status).toBe(200);
});

it('keeps an unloaded plugin until its stream has ended', async () => {
  const [go, disposed] = [gate(), gate()];
  let state = 'open';
  let plugins;
  async function* body() {
    await go;
    yield state;
  }
  const url = await urlOf(
    plugin('feed', (ctx) => {
      plugins = ctx.use('kernel').plugins;
      ctx.tap('httpRequest', () => ({ body: body() }));
      ctx.defer(() => disposed.open((state = 'disposed')));
    }),
  );
  const response = await fetch(url);
  await plugins.unload('feed');
  go.open();
  expect([await response.text(), await disposed]).toEqual(['open', 'disposed']);
});
