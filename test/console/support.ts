import { afterAll, beforeAll, expect } from '@jest/globals';
import { chromium } from 'playwright-core';
import { serve } from '../agents/support.js';
import { afterTest } from '../support/runtime.js';

export const tokens = [
  { token: 'admin+token/0123456789', containers: '*', admin: true },
  { token: 'tenant-token-0123456789', containers: ['app'] },
];
export const [ADMIN, TENANT] = tokens.map(({ token }) => token);
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

export async function serveConsole(script, { plugins = [], ...options } = {}, port = 0) {
  const served = await serve(script, { server: { tokens }, ...options, plugins: ['console', ...plugins] }, port);
  return { ...served, pageUrl: `${served.serverUrl.replace('ws', 'http')}/` };
}

/** Gives a way to open pages. One that throws, breaks its policy or asks another origin for anything fails the test. */
export function withChromium() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: process.env.TOOLPACK_TEST_CHROMIUM });
  });
  afterAll(() => browser?.close());

  return async (url, options) => {
    const page = await browser.newPage({ locale: 'en-GB', ...options });
    const faults = [];
    page.setDefaultTimeout(20_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (message) => /Content.Security|handler failed/.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      'request',
      (request) => new URL(request.url()).origin === new URL(url).origin || faults.push(request.url()),
    );
    afterTest(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const link = (page, name) => page.getByRole('link', { name, exact: true });
export const shows = (within, text) => within.getByText(text).first().waitFor();
export const messageBox = (page) => page.getByRole('textbox', { name: 'Message' });

export async function createAgent(page, name = 'Helper') {
  await link(page, 'New agent').click();
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Container').fill('app');
  await page.keyboard.press('Enter');
  await shows(page, 'No messages yet');
}

export async function say(page, text) {
  await messageBox(page).fill(text);
  await button(page, 'Send').click();
}

export async function chooseTool(page, name) {
  await page.getByRole('link', { name: 'Plugins' }).click();
  await link(page, 'Tools').click();
  await page.getByLabel('Tool', { exact: true }).selectOption(name);
}

export const pluginFile = (name, requires = {}) =>
  `export default { manifest: ${JSON.stringify({ name, version: '1.0.0', apiVersion: 1, requires })}, setup() {} };`;
