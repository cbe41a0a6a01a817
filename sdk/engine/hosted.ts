import type { KernelOptions } from '../../kernel/kernel.js';

const main = (): Promise<object> => import('../index.js');

/** What a local plugin can import without installing it. Each is the running copy, so classes and brands match. */
export const hosted: KernelOptions['hosted'] = {
  'toolpack-runtime': main,
  'toolpack-sdk': main,
  'toolpack-runtime/agents': () => import('../agents/index.js'),
  'toolpack-runtime/kernel': () => import('../../kernel/index.js'),
  'toolpack-runtime/lemmy': () => import('../lemmy/index.js'),
  'toolpack-runtime/lemmy/builtin': () => import('../lemmy/builtin/index.js'),
  'toolpack-runtime/lemmy/mcp': () => import('../lemmy/mcp/index.js'),
  'toolpack-runtime/testing': () => import('../testing/index.js'),
};
