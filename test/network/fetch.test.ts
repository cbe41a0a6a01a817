import { gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { failureOf, gate, plugin, start } from '../support/runtime.js';
import { redirect, replying, serve, silence } from './server.js';

async function networkFor(...allowedHosts) {
  let network;
  const user = plugin('user', (ctx) => (network = ctx.use('network')), { requires: { network: '*' } });
  await start({ plugins: [user], security: { allowedHosts } });
  return network;
}
const textOf = async (fetching) => Buffer.from(await (await fetching).bytes()).toString();

describe('the network service', () => {
  it.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
    'refuses a loopback server written as %s, and names the setting',
    async (host) => {
      const site = await serve({ '/': 'private' });
      const error = await failureOf((await networkFor()).fetch(`http://${host}:${site.port}/`));
      expect(error).toMatchObject({ code: 'HOST_NOT_ALLOWED', message: expect.stringContaining('allowedHosts') });
      expect(site.requests).toEqual([]);
    },
  );

  it('reaches a listed host by name', async () => {
    const site = await serve({ '/': 'hello' });
    expect(await textOf((await networkFor('localhost')).fetch(`http://localhost:${site.port}`))).toBe('hello');
  });

  it('applies the policy at every redirect', async () => {
    const denied = await serve({ '/': 'private' });
    const site = await serve({ '/': redirect('/next'), '/next': redirect(denied.url) });
    expect((await failureOf((await networkFor(site.host)).fetch(site.url))).code).toBe('HOST_NOT_ALLOWED');
    expect(denied.requests).toEqual([]);
  });

  it('keeps credentials within an origin and drops them on leaving it', async () => {
    const other = await serve({ '/': 'there' });
    const site = await serve({ '/': redirect('/next'), '/next': redirect(other.url) });
    const headers = { Cookie: 'a=b', 'X-Api-Key': 'key', Accept: 'text/plain' };
    const fetched = await (await networkFor(site.host, other.host)).fetch(`http://me:p%40ss@${site.host}`, { headers });
    expect(fetched.url).toBe(`${other.url}/`);
    const credentials = { authorization: `Basic ${btoa('me:p@ss')}`, cookie: 'a=b', 'x-api-key': 'key' };
    expect(site.requests[1].headers).toMatchObject(credentials);
    expect(Object.keys(other.requests[0].headers).filter((name) => name in credentials)).toEqual([]);
    expect(other.requests[0].headers.accept).toBe('text/plain');
  });

  it.each([
    [302, 'GET', ''],
    [303, 'GET', ''],
    [307, 'POST', 'data'],
  ])('follows a %d after a POST with %s', async (status, method, body) => {
    const site = await serve({ '/': redirect('/next', status), '/next': 'done' });
    await textOf((await networkFor(site.host)).fetch(site.url, { method: 'POST', body: 'data' }));
    expect(site.requests[1]).toMatchObject({ method, body });
  });

  it('gives up on a redirect loop and on a redirect to another scheme', async () => {
    const site = await serve({ '/': redirect('/'), '/data': redirect('data:text/plain,x') });
    const network = await networkFor(site.host);
    expect((await failureOf(network.fetch(site.url))).message).toContain('10 redirects');
    expect((await failureOf(network.fetch(`${site.url}/data`))).code).toBe('URL_INVALID');
  });

  it('counts the size after decompression', async () => {
    const site = await serve({ '/': replying(200, { 'content-encoding': 'gzip' }, gzipSync('x'.repeat(100_000))) });
    const network = await networkFor(site.host);
    expect(await textOf(network.fetch(site.url, { maxBytes: 100_000 }))).toHaveLength(100_000);
    expect((await failureOf(textOf(network.fetch(site.url, { maxBytes: 99_999 })))).code).toBe('FETCH_TOO_LARGE');
  });

  it('limits the time of the headers and of the body', async () => {
    const site = await serve({ '/': silence, '/body': (_request, response) => void response.write('part') });
    const network = await networkFor(site.host);
    for (const path of ['/', '/body']) {
      expect((await failureOf(textOf(network.fetch(site.url + path, { timeoutMs: 200 })))).code).toBe('FETCH_TIMEOUT');
    }
  });

  it('closes the connection on abort', async () => {
    const stop = new AbortController();
    const closed = gate();
    const site = await serve((_request, response) => {
      response.on('close', closed.open);
      stop.abort();
    });
    const network = await networkFor(site.host);
    expect((await failureOf(network.fetch(site.url, { signal: stop.signal }))).code).toBe('ABORTED');
    await closed;
  });

  it('says why a connection failed', async () => {
    const site = await serve((_request, response) => void response.destroy());
    const error = await failureOf((await networkFor(site.host)).fetch(`${site.url}/a?key=hidden`));
    expect(error).toMatchObject({ code: 'FETCH_FAILED', message: `Could not fetch ${site.url}/a: other side closed` });
  });
});
