import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fault, type HttpAnswer, type HttpRequest } from 'toolpack-runtime/plugin';

function folderOfPage(): string {
  try {
    return join(createRequire(import.meta.url).resolve('toolpack-runtime/package.json'), '../dist/console');
  } catch (error) {
    throw fault(
      'PLUGIN_PACKAGE_MISSING',
      "A bundle lacks the console's page. Install the runtime's package beside it.",
      error,
    );
  }
}

const FOLDER = folderOfPage();

const FILES = new Map([
  ['/', { file: 'index.html', type: 'text/html' }],
  ['/console.js', { file: 'console.js', type: 'text/javascript' }],
  ['/console.css', { file: 'console.css', type: 'text/css' }],
  ['/console.svg', { file: 'console.svg', type: 'image/svg+xml' }],
]);

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/** The files hold no data, so anyone may have them. Only the socket needs a token. */
export async function servePage({ method, path }: HttpRequest): Promise<HttpAnswer | undefined> {
  const found = FILES.get(path);
  if (!found || (method !== 'GET' && method !== 'HEAD')) return undefined;
  return {
    headers: {
      'content-type': `${found.type}; charset=utf-8`,
      'content-security-policy': POLICY,
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-cache',
    },
    body: await readFile(join(FOLDER, found.file)),
  };
}
