interface Template {
  readonly source: string;
  /** The body of the test. */
  readonly test: string;
  readonly title: string;
}

/** The starting points of `toolpack new`. `name` is lower case letters, digits and hyphens. */
export const TEMPLATES = {
  plugin: (name: string): Template => ({
    source: `import { definePlugin } from 'toolpack-runtime/plugin';

export default definePlugin({
  manifest: {
    name: '${name}',
    version: '0.1.0',
    apiVersion: 1,
    configSchema: {
      type: 'object',
      properties: { reminder: { type: 'string', default: 'Be brief.' } },
      additionalProperties: false,
    },
  },
  setup(ctx, config) {
    ctx.tap('modelRequest', (request) => ({ ...request, system: \`\${request.system}\\n\\n\${config.reminder}\` }));
  },
});
`,
    title: 'adds its reminder to the system prompt',
    test: `const { requests } = await testPlugin(plugin, { script: ['Done.'] });
  assert.match(requests[0].system, /Be brief\\.$/);`,
  }),

  tools: (name: string): Template => ({
    source: `import { createToolProject, defineTool } from 'toolpack-runtime';

const greet = defineTool({
  name: '${name}.greet',
  description: 'Greet someone by name.',
  // Any of 'read', 'write', 'shell' and 'network'. Policy and approval go by these.
  effects: [],
  parameters: {
    type: 'object',
    properties: { name: { type: 'string', description: 'Whom to greet' } },
    required: ['name'],
  },
  execute: ({ name }) => \`Hello, \${name}!\`,
});

export default createToolProject({
  key: '${name}',
  name: '${name}',
  displayName: '${name}',
  version: '0.1.0',
  description: 'Greets people',
  category: 'custom',
  tools: [greet],
});
`,
    title: 'greets by name',
    test: `const script = [{ calls: [{ name: '${name}.greet', arguments: { name: 'Ada' } }] }, 'Done.'];
  const { calls } = await testPlugin(plugin, { script });
  assert.equal(calls[0].result, 'Hello, Ada!');`,
  }),

  provider: (name: string): Template => ({
    source: `import type { Provider } from 'toolpack-runtime/plugin';

export default {
  name: '${name}',
  defaultModel: () => 'echo',
  // Call your API here, with \`signal\`, and write each delta as it arrives. The runtime runs the tools.
  async stream(request, reply, { signal }) {
    signal.throwIfAborted();
    const last = request.entries.at(-1);
    for (const part of last?.role === 'user' ? last.content : []) {
      if (part.type === 'text') reply.text(part.text);
    }
    return { finishReason: 'stop' };
  },
} satisfies Provider;
`,
    title: 'answers with the prompt',
    test: `const { content } = await testPlugin(plugin, { prompt: 'Hello' });
  assert.equal(content, 'Hello');`,
  }),
};

export function testFile({ title, test }: Template): string {
  return `import assert from 'node:assert/strict';
import { it } from 'node:test';
import { testPlugin } from 'toolpack-runtime/testing';

const plugin = new URL('./index.ts', import.meta.url);

it('${title}', async () => {
  ${test}
});
`;
}

/** Ready for `npm publish`, since the runtime loads a package's TypeScript as it is. */
export function packageFile(name: string): string {
  const manifest = {
    name,
    version: '0.1.0',
    description: 'A plugin for toolpack-runtime',
    keywords: ['toolpack-plugin'],
    type: 'module',
    main: 'index.ts',
    files: ['**/*.ts', '!**/*.test.ts'],
    scripts: { test: 'node --test' },
    peerDependencies: { 'toolpack-runtime': '*' },
    // The runtime that loads it supplies itself, so npm must not fetch another.
    peerDependenciesMeta: { 'toolpack-runtime': { optional: true } },
  };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}
