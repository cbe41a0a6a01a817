import { type Browser, chromium } from 'playwright-core';
import { cutText, messageOf, type ToolContext, type ToolOutput, untilAborted, within } from 'toolpack-runtime/plugin';
import { statusLine } from '../shared/http-body.js';
import { output, roomIn } from '../shared/results.js';
import { excerpt } from '../shared/web-results.js';
import { BrowserProxy } from './browser-proxy.js';
import { findChromium } from './find-chromium.js';
import type { Settings } from './settings.js';

interface ScreenshotRequest {
  readonly url: string;
  readonly format: 'html' | 'png';
  readonly viewport?: { readonly width?: number; readonly height?: number };
  readonly timeout: number;
  readonly offset: number;
}

/** Between them, these leave the browser no way out but the proxy, and nothing of its own to send there. */
const CONFINED = [
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--disable-quic',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--autofill-server-url=about:blank',
];
const SETTLE_MS = 3000;

export async function screenshot(
  shot: ScreenshotRequest,
  settings: Settings,
  context: ToolContext,
): Promise<ToolOutput> {
  const { url, timeout } = shot;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Error(`"${url}" is not a URL that begins with http:// or https://.`);
  const network = context.run.use('network');
  const { hostname, port, protocol } = new URL(url);
  const pagePort = Number(port) || (protocol === 'https:' ? 443 : 80);
  await network.admit(hostname, pagePort, context.run);

  const browser = await launch(settings, context);
  const proxy = new BrowserProxy({
    ...network,
    // A person is asked about the page that the model named, and not about what that page loads.
    admit: (host, to) => network.admit(host, to, to === pagePort && hostname.includes(host) ? context.run : undefined),
  });
  try {
    const tooLate = (): Error => new Error(`${url} took more than ${timeout} ms.`);
    return await within(timeout, untilAborted(capture(browser, proxy, shot, roomIn(context)), context.signal), tooLate);
  } catch (error) {
    throw new Error([messageOf(error).split('\n')[0], ...proxy.problems].slice(0, 6).join('\n'), { cause: error });
  } finally {
    proxy.close();
    await browser.close();
  }
}

async function launch(
  { chromiumPath, chromiumSandbox = process.getuid?.() !== 0 }: Settings,
  { run }: ToolContext,
): Promise<Browser> {
  const host = run.use('host');
  const executablePath = await findChromium(chromiumPath, host);
  const env = run.use('secrets').scrub(host.env);
  const leaveSignals = { handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false };
  return chromium
    .launch({ executablePath, env, chromiumSandbox, args: CONFINED, timeout: 60_000, ...leaveSignals })
    .catch((error: unknown) => {
      const advice = chromiumSandbox ? 'In a container it may need web.chromiumSandbox: false. ' : '';
      throw new Error(`The browser ${executablePath} did not start. ${advice}${cutText(messageOf(error), 1000)}`);
    });
}

async function capture(
  browser: Browser,
  proxy: BrowserProxy,
  shot: ScreenshotRequest,
  room: number,
): Promise<ToolOutput> {
  const { width = 1280, height = 720 } = shot.viewport ?? {};
  const page = await browser.newPage({
    viewport: { width, height },
    // Chromium would otherwise go straight to loopback addresses.
    proxy: { server: await proxy.listen(), bypass: '<-loopback>' },
    acceptDownloads: false,
  });
  page.setDefaultTimeout(0);
  const status = (await page.goto(shot.url))?.status() ?? 200;
  // Scripts get a moment to fetch and draw, but some pages never fall silent.
  await page.waitForLoadState('networkidle', { timeout: Math.min(SETTLE_MS, shot.timeout / 4) }).catch(() => {});

  const notes = [...proxy.problems].slice(0, 3).map((problem) => `[Not loaded: ${problem}]`);
  const head = cutText([`${statusLine({ status })} ${page.url()}`, ...notes].join('\n'), 2000);
  const isError = status >= 400;
  if (shot.format === 'html') {
    const html = await page.content();
    return output(`${head}\n\n${excerpt(html, shot.offset, room - head.length)}`, html, { isError });
  }
  const source = { type: 'data', mimeType: 'image/png', data: (await page.screenshot()).toString('base64') } as const;
  return output(`${head}\nA ${width}x${height} PNG screenshot is attached.`, undefined, {
    isError,
    images: [{ type: 'image', source }],
  });
}
