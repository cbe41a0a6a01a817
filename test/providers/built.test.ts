// The build bundles the vendors' SDKs, so these hold the built package against the sources.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { expect, it } from '@jest/globals';
import { launch, ROOT } from '../support/command.js';
import { afterTest, folder, start } from '../support/runtime.js';
import { KEY, listen, mock } from './support.js';

const TARGETS = ['openai (chat)', 'openai (responses)', 'anthropic', 'gemini', 'ollama'];

async function askBuilt(provider, env) {
  const cwd = await folder({
    'main.mjs': `const { Toolpack } = await import(${JSON.stringify(join(ROOT, 'dist/index.js'))});
      const sdk = await Toolpack.init({ providers: { it: ${JSON.stringify(provider)} }, disableBaseContext: true });
      const { content } = await sdk.generate('Hi');
      console.log(JSON.stringify({ content, internals: process.moduleLoadList }));
      await sdk.disconnect();`,
  });
  const { stdout, stderr } = await (await launch(process.execPath, ['main.mjs'], { cwd, env })).done;
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

it.each(TARGETS)('%s sends the same request when built, and only an SDK loads fetch or Web Streams', async (target) => {
  const server = await mock(target, () => 'Hello');
  await (await start({ providers: { it: server.provider }, disableBaseContext: true })).generate('Hi');
  const fromSource = server.requests.at(-1);

  const { content, internals } = await askBuilt(server.provider);
  expect(content).toBe('Hello');
  expect(server.requests.at(-1)).not.toBe(fromSource);
  expect(server.requests.at(-1)).toEqual(fromSource);
  expect(internals).toContain('NativeModule http');
  expect(internals.some((name) => /undici|readablestream/.test(name))).toBe(/openai|anthropic/.test(target));
});

it.each(['openai (chat)', 'anthropic'])('%s sends no key when built, if it has none', async (target) => {
  const server = await mock(target, ['Hello'], { apiKey: undefined });
  expect((await askBuilt({ ...server.provider, apiKey: undefined })).content).toBe('Hello');
  expect(Object.keys(server.requests[0].headers).filter((name) => /authorization|key/.test(name))).toEqual([]);
});

const GATEWAY = 'Authorization: Bearer gateway-key\r\n\r\n X-Gateway : http://a:1\r\nX-Team: red';
const GATEWAYS = { OPENAI_CUSTOM_HEADERS: GATEWAY, ANTHROPIC_CUSTOM_HEADERS: GATEWAY };

it.each(['xai', 'openai (chat)', 'anthropic'])(
  "keeps the vendor's header variable from another server (%s)",
  async (target) => {
    const server = await mock(target, ['Hello']);
    await askBuilt(server.provider, GATEWAYS);
    const sent = JSON.stringify(server.requests[0].headers);
    expect(sent).toContain(KEY);
    expect(sent).not.toMatch(/gateway/i);
  },
);

it.each([
  ['openai (chat)', 'OPENAI_BASE_URL'],
  ['anthropic', 'ANTHROPIC_BASE_URL'],
])("sends the vendor's header variable to the vendor's own address (%s)", async (target, variable) => {
  const server = await mock(target, ['Hello'], { apiKey: undefined });
  const { baseUrl, ...provider } = server.provider;
  await askBuilt({ ...provider, headers: { 'x-team': 'blue' } }, { ...GATEWAYS, [variable]: baseUrl });
  const expected = { authorization: 'Bearer gateway-key', 'x-gateway': 'http://a:1', 'x-team': 'blue' };
  expect(server.requests[0].headers).toMatchObject(expected);
});

it('leaves the environment alone, and quotes no key from a faulty header variable', async () => {
  const { provider } = await mock('openai (chat)', ['Hello']);
  const cwd = await folder({
    'main.mjs': `const { Toolpack } = await import(${JSON.stringify(join(ROOT, 'dist/index.js'))});
      process.env = Object.freeze({ ...process.env });
      const sdk = await Toolpack.init({ providers: { it: ${JSON.stringify(provider)} } });
      console.log(await sdk.generate('Hi').then(({ content }) => content, ({ message }) => message));
      await sdk.disconnect();`,
  });
  const ask = async (env) => (await (await launch(process.execPath, ['main.mjs'], { cwd, env })).done).stdout;
  expect(await ask(GATEWAYS)).toBe('Hello\n');
  const refusal = await ask({ OPENAI_CUSTOM_HEADERS: 'Bearer secret-key: x' });
  expect(refusal).toContain('OPENAI_CUSTOM_HEADERS');
  expect(refusal).not.toContain('secret-key');
});

function relay(socket, port) {
  const upstream = connect(port, '127.0.0.1');
  for (const end of [socket, upstream]) end.on('error', () => {});
  socket.pipe(upstream).pipe(socket);
}

it.each(['openai (chat)', 'anthropic'])('%s speaks TLS when built, directly and through a proxy', async (target) => {
  const dir = await folder();
  const [key, cert] = [join(dir, 'key.pem'), join(dir, 'cert.pem')];
  const subject = ['-subj', '/CN=model', '-addext', 'subjectAltName=IP:127.0.0.1,DNS:model.invalid'];
  const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert];
  execFileSync('openssl', [...request, ...subject], { stdio: 'ignore' });

  const { provider } = await mock(target, () => 'Hello');
  const { port, pathname } = new URL(provider.baseUrl);
  const front = createServer({ key: await readFile(key), cert: await readFile(cert) }, (socket) => relay(socket, port));
  await once(front.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => front.close());
  const proxy = (await listen()).on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    relay(socket, front.address().port);
  });

  // Only the proxy ever sees the second name.
  for (const host of [`127.0.0.1:${front.address().port}`, 'model.invalid']) {
    const env = { NODE_EXTRA_CA_CERTS: cert, HTTPS_PROXY: proxy.url };
    expect((await askBuilt({ ...provider, baseUrl: `https://${host}${pathname}` }, env)).content).toBe('Hello');
  }
});
