import { fileURLToPath } from 'node:url';
import { fault, type Kernel, type SDKError } from 'toolpack-runtime/plugin';
import { installCommand, rangeOf } from '../../kernel/loading/install-command.js';
import { installedVersion } from '../../kernel/loading/packages.js';
import { satisfies } from '../../kernel/versions.js';

const GRAMMARS = ['c', 'cpp', 'go', 'java', 'python', 'rust'].map((language) => `@ast-grep/lang-${language}`);
const HTML_PARSERS = ['cheerio', 'htmlparser2', 'parse5-htmlparser2-tree-adapter'];

/** What the slim package leaves for its users to install, by the built-in plugin that needs it. */
export const HEAVY_PACKAGES: Readonly<Record<string, readonly string[]>> = {
  'code-mode': ['quickjs-emscripten-core', '@jitl/quickjs-wasmfile-release-sync'],
  'coding-tools': ['typescript', '@ast-grep/napi', ...GRAMMARS],
  'web-tools': ['playwright-core', 'linkedom', '@mozilla/readability', 'feedsmith', ...HTML_PARSERS],
  tracing: ['@opentelemetry/api'],
  'db-tools': ['better-sqlite3', 'mysql2'],
};

/** It leaves these out too. Only some MCP servers and some PDFs need them, so no check can tell that they are missing. */
export const RARELY_NEEDED: readonly string[] = ['@modelcontextprotocol/client', 'unpdf'];

/** One error for each built-in plugin in use that lacks some of its heavy packages, in a version that it works with. */
export async function* missingPackages(kernel: Kernel): AsyncGenerator<SDKError> {
  const here = fileURLToPath(new URL('.', import.meta.url));
  for (const { name } of kernel.plugins.list().filter(({ source }) => source === 'built-in')) {
    const missing: string[] = [];
    for (const needed of HEAVY_PACKAGES[name] ?? [])
      if (!satisfies((await installedVersion(needed, here)) ?? '', rangeOf(needed) ?? '')) missing.push(needed);
    if (missing.length > 0)
      yield fault('PLUGIN_PACKAGE_MISSING', `"${name}" lacks packages. Run: ${installCommand(missing)}`);
  }
}
