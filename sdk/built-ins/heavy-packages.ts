const GRAMMARS = ['c', 'cpp', 'go', 'java', 'python', 'rust'].map((language) => `@ast-grep/lang-${language}`);

/** What the slim package leaves for its users to install, by the built-in plugin that needs it. */
export const HEAVY_PACKAGES: Readonly<Record<string, readonly string[]>> = {
  'coding-tools': ['typescript', '@ast-grep/napi', ...GRAMMARS],
  'web-tools': ['playwright-core', 'linkedom', '@mozilla/readability', 'feedsmith'],
  'db-tools': ['better-sqlite3', 'mysql2'],
};

/** It leaves these out too. Only some MCP servers and some PDFs need them, so no check can tell that they are missing. */
export const RARELY_NEEDED: readonly string[] = ['@modelcontextprotocol/client', 'unpdf'];
