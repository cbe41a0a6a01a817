import { expect, it } from '@jest/globals';
import { redirect, serve, silence } from '../network/server.js';
import { describeWith, failing, succeeding } from '../network/services.js';
import { plugin, start } from '../support/runtime.js';

const browsing = (site, chromiumPath = process.env.TOOLPACK_TEST_CHROMIUM) =>
  start({
    plugins: ['web-tools'],
    security: { allowedHosts: [site.host] },
    web: { chromiumPath, chromiumSandbox: false },
  });

it('web.screenshot says how to get a browser when there is none', async () => {
  const site = await serve();
  expect(await failing(await browsing(site, 'nowhere'), 'web.screenshot', { url: site.url })).toContain(
    'install chromium',
  );
});

describeWith('TOOLPACK_TEST_CHROMIUM')('web.screenshot in Chromium', () => {
  it('gives the HTML that scripts have made, and a PNG of the viewport', async () => {
    const site = await serve({
      '/': '<p id=a></p><script>fetch("/data").then((r) => r.text()).then((text) => (a.textContent = text))</script>',
      '/data': 'Drawn late',
    });
    const sdk = await browsing(site);
    expect(await succeeding(sdk, 'web.screenshot', { url: site.url })).toContain('<p id="a">Drawn late</p>');
    const { images } = await sdk.callTool('web.screenshot', {
      url: site.url,
      format: 'png',
      viewport: { width: 320, height: 200 },
    });
    const png = Buffer.from(images[0].source.data, 'base64');
    expect([png.toString('latin1', 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual(['PNG', 320, 200]);
  });

  it('holds redirects, frames, requests and sockets to the address policy', async () => {
    const denied = await serve({ '/': 'private' });
    let connections = 0;
    denied.server.on('connection', () => connections++);
    const site = await serve({
      '/away': redirect(denied.url),
      '/': `<img src=/away><iframe src="http://localhost:${denied.port}"></iframe>
        <script>fetch("${denied.url}"); new WebSocket("ws://${denied.host}")</script>Public`,
    });
    const sdk = await browsing(site);
    expect(await succeeding(sdk, 'web.screenshot', { url: site.url })).toMatch(/Not loaded.*allowedHosts[\s\S]*Public/);
    for (const url of [denied.url, `${site.url}/away`])
      expect(await failing(sdk, 'web.screenshot', { url })).toContain('allowedHosts');
    expect(await failing(sdk, 'web.screenshot', { url: 'data:text/html,x' })).toContain('http://');
    expect(connections).toBe(0);
  });

  it('asks for no host of its own, even on a page with a form', async () => {
    const site = await serve({ '/': '<form><input name=email><input name=name><input type=password></form>' });
    const asked = new Set();
    const admit = async (host) => {
      asked.add(host);
      if (host !== '127.0.0.1') throw new Error('Refused');
    };
    const network = plugin('network', (ctx) => ctx.provide('network', { admit }));
    const web = { chromiumPath: process.env.TOOLPACK_TEST_CHROMIUM, chromiumSandbox: false };
    await succeeding(await start({ plugins: [network, 'web-tools'], web }), 'web.screenshot', { url: site.url });
    expect([...asked]).toEqual(['127.0.0.1']);
  });

  it('gives up on a page that never loads or never yields', async () => {
    const site = await serve({ '/': silence, '/busy': '<script>for (;;);</script>' });
    const sdk = await browsing(site);
    for (const url of [site.url, `${site.url}/busy`]) {
      expect(await failing(sdk, 'web.screenshot', { url, timeout: 1500 })).toContain('1500 ms');
    }
  });
});
