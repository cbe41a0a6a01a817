import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { redirect, replying, serve, typed } from '../network/server.js';
import { failing, succeeding } from '../network/services.js';
import { eventually, failureOf, folder, start } from '../support/runtime.js';

async function using(routes, { files, ...options } = {}) {
  const [site, cwd] = [await serve(routes), await folder(files)];
  const sdk = await start({ cwd, plugins: ['http-tools'], security: { allowedHosts: [site.host] }, ...options });
  return { ...site, sdk, cwd };
}

describe('the http tools', () => {
  it('send each method with its headers and body', async () => {
    const { sdk, url, requests } = await using({ '/': () => ({ ok: true }) });
    expect(await succeeding(sdk, 'http.get', { url })).toBe(
      'HTTP 200 OK\ncontent-type: application/json\n\n{"ok":true}',
    );
    await succeeding(sdk, 'http.post', { url, body: '{"é":1}' });
    await succeeding(sdk, 'http.post', { url, body: 'words' });
    await succeeding(sdk, 'http.put', { url, body: '{}', headers: { 'Content-Type': 'application/ld+json' } });
    await succeeding(sdk, 'http.delete', { url });
    expect(requests.slice(1).map(({ method, headers, body }) => [method, headers['content-type'], body])).toEqual([
      ['POST', 'application/json', '{"é":1}'],
      ['POST', 'text/plain;charset=UTF-8', 'words'],
      ['PUT', 'application/ld+json', '{}'],
      ['DELETE', undefined, ''],
    ]);
  });

  it('give an error status as an error, with its body and without its cookies', async () => {
    const { sdk, url } = await using({ '/': replying(429, { 'retry-after': '7', 'set-cookie': 'id=1' }, 'Slow down') });
    expect(await failing(sdk, 'http.get', { url })).toBe('HTTP 429 Too Many Requests\nretry-after: 7\n\nSlow down');
  });

  it('refuse a header that would add another, and a URL of another scheme', async () => {
    const { sdk, url, requests } = await using({ '/': 'ok' });
    await failing(sdk, 'http.get', { url, headers: { a: 'b\r\nX-Admin: 1' } });
    expect(await failing(sdk, 'http.get', { url: 'data:text/plain,x' })).toContain('http://');
    expect(requests).toEqual([]);
  });

  it.each([
    ['text/plain; charset="ISO-8859-1"', Buffer.from('caf\xe9 \x80', 'latin1'), 'café €'],
    ['text/html', Buffer.from('<meta charset=shift_jis>\x93\xfa\x96\x7b', 'latin1'), '日本'],
    ['text/plain; charset=latin1', Buffer.from('\ufeffcafé', 'utf16le'), '\n\ncafé'],
    ['application/json', Buffer.from('"<meta charset=latin1>é"'), '>é"'],
    ['image/png', Buffer.from('abc'), '3 bytes of image/png'],
  ])('read a body of type %s in its own character set', async (type, bytes, expected) => {
    const { sdk, url } = await using({ '/': typed(type, bytes) });
    expect(await succeeding(sdk, 'http.get', { url })).toContain(expected);
  });

  it('page through a long body, within tools.resultMaxChars and without splitting a character', async () => {
    const body = 'a😀'.repeat(3000);
    const { sdk, url } = await using({ '/': body }, { tools: { resultMaxChars: 3000 } });
    let seen = '';
    for (let offset = 0; offset >= 0; ) {
      const [, part, next] = /\n\n(.*)(?:\n\[Cut.* offset (\d+)\.\])?$/.exec(
        await succeeding(sdk, 'http.get', { url, offset }),
      );
      seen += part;
      offset = Number(next ?? -1);
    }
    expect(seen).toBe(body);
  });
});

describe('http.download', () => {
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, at) => at % 256));

  it('saves the bytes as they are, through a redirect and into a new folder', async () => {
    const { sdk, url, cwd } = await using({ '/': redirect('/file'), '/file': bytes });
    expect(await succeeding(sdk, 'http.download', { url, path: 'a/b.bin' })).toBe('Saved 300000 bytes to a/b.bin');
    expect((await readFile(join(cwd, 'a/b.bin'))).equals(bytes)).toBe(true);
  });

  it.each([
    ['an error status', replying(404)],
    ['a file over the limit', bytes],
    [
      'a cut connection',
      (_request, response) =>
        void response.writeHead(200, { 'content-length': 99 }).write('part', () => response.destroy()),
    ],
  ])('changes nothing after %s', async (_cause, route) => {
    const { sdk, url, cwd } = await using(
      { '/': route },
      { files: { old: 'kept' }, http: { maxDownloadBytes: 200_000 } },
    );
    for (const path of ['old', 'new/folder/file']) await failing(sdk, 'http.download', { url, path });
    expect(await readdir(cwd)).toEqual(['old']);
    expect(await readFile(join(cwd, 'old'), 'utf8')).toBe('kept');
  });

  it('leaves no partial file on abort', async () => {
    const { sdk, url, cwd } = await using({ '/': (_request, response) => void response.write('part') });
    const stop = new AbortController();
    const running = failureOf(sdk.callTool('http.download', { url, path: 'file' }, { signal: stop.signal }));
    await eventually(async () => expect(await readdir(cwd)).toHaveLength(1));
    stop.abort();
    await running;
    await eventually(async () => expect(await readdir(cwd)).toEqual([]));
  });

  it('refuses a path outside the workspace before it fetches', async () => {
    const { sdk, url, requests } = await using({ '/': 'x' });
    expect(await failing(sdk, 'http.download', { url, path: join(await folder(), 'x') })).toContain('allowedPaths');
    expect(requests).toEqual([]);
  });
});
