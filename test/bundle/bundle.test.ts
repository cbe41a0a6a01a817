import { stat } from 'node:fs/promises';
import { describe, expect, it } from '@jest/globals';
import { mock, TARGETS } from '../providers/support.js';
import { calling } from '../support/runtime.js';
import { bundle, install } from './support.js';

const ASSISTANT = `import { defineTool, Toolpack } from 'toolpack-runtime';
const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const weather = defineTool({ name: 'weather', description: 'Weather', parameters, execute: ({ city }) => 'Sunny in ' + city });
const plugins = [{ manifest: { name: 'own', version: '1.0.0', apiVersion: 1 }, setup: (ctx) => void ctx.add('tools', weather) }];
Toolpack.init({ providers: { it: JSON.parse(process.argv[2]) }, plugins }).then(async (sdk) => {
  console.log((await sdk.generate('Weather?')).content);
  await sdk.disconnect();
});`;

const CALLER = `import { Toolpack } from 'toolpack-runtime';
const sdk = await Toolpack.init({ tools: true });
console.log((await sdk.callTool(process.argv[2], JSON.parse(process.argv[3]))).content);
await sdk.disconnect();`;

describe.each(['esm', 'cjs'])('a program that is bundled as %s', (format) => {
  it('is under 2.5 MB, builds without a warning, and talks to each API with no node_modules', async () => {
    const { outfile, warnings, run } = await bundle(ASSISTANT, { format });
    expect(warnings).toEqual([]);
    expect((await stat(outfile)).size).toBeLessThan(2_500_000);
    const oneOfEach = new Map(Object.entries(TARGETS).map(([target, { protocol }]) => [protocol, target]));
    for (const target of oneOfEach.values()) {
      const server = await mock(target, [
        calling('weather', { town: 1 }),
        calling('weather', { city: 'Oslo' }),
        'Fine.',
      ]);
      expect(await run(JSON.stringify(server.provider))).toEqual({ code: 0, stdout: 'Fine.\n', stderr: '' });
      expect(JSON.stringify(server.requests[1].body)).not.toContain('Sunny');
      expect(JSON.stringify(server.requests[2].body)).toContain('Sunny in Oslo');
    }
  });

  it('takes the schemas that need a converter', async () => {
    const source = `import { Toolpack } from 'toolpack-runtime';
      import { scripted } from 'toolpack-runtime/testing';
      import * as v from 'valibot';
      import * as mini from 'zod/mini';
      import { z } from 'zod/v3';
      const model = scripted(({ responseFormat }) => JSON.stringify({ type: responseFormat.schema.properties.type.type }));
      Toolpack.init({ plugins: [model] }).then(async (sdk) => {
        for (const { object, string } of [v, mini, z]) {
          const messages = [{ role: 'user', content: 'Hi' }];
          console.log((await sdk.generate({ messages, output: object({ type: string() }) })).output.type);
        }
        await sdk.disconnect();
      });`;
    const { run } = await bundle(source, { format });
    expect(await run()).toEqual({ code: 0, stdout: 'string\n'.repeat(3), stderr: '' });
  });
});

describe('what stays out of a bundle', () => {
  const files = { 'a.ts': 'export function total() {}' };

  it.each([
    ['a child process', 'db.query', { db: 'a.db', sql: 'SELECT 6 * 7 AS n' }, ['better-sqlite3'], '42'],
    ['a worker thread', 'coding.get_outline', { file: 'a.ts' }, ['toolpack-runtime'], 'total'],
  ])('says how to install what %s needs, and finds it once it is there', async (_, name, args, packages, answer) => {
    const { cwd, run, warnings } = await bundle(CALLER, { files });
    expect(warnings).toEqual([]);
    expect((await run(name, JSON.stringify(args))).stdout).toMatch(/Run: npm install \S+@[~^]\d/);
    await install(cwd, ...packages);
    expect((await run(name, JSON.stringify(args))).stdout).toContain(answer);
  });
});
