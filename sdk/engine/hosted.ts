import type { KernelOptions } from '../../kernel/kernel.js';

const PACKAGE = 'toolpack-runtime';
const ENTRIES = ['', '/plugin', '/agents', '/ai-sdk', '/kernel', '/lemmy', '/lemmy/builtin', '/lemmy/mcp', '/testing'];

/** What a local plugin can import without installing it. From in here, the package's name leads to the running copy. */
export const hosted: KernelOptions['hosted'] = {
  ...Object.fromEntries(ENTRIES.map((entry) => [PACKAGE + entry, () => import(PACKAGE + entry)])),
  'toolpack-sdk': () => import(PACKAGE),
};
