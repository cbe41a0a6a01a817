import { readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { launch, ROOT } from '../support/command.js';
import { folder, writeFiles } from '../support/runtime.js';

const PATHS = ['toolpack-runtime', 'toolpack-runtime/plugin', 'toolpack-runtime/kernel'];

const declaring = (path, index) => `import type { Hook } from '${path}';
declare module '${path}' {
  interface Hooks { hook${index}: Hook<'waterfall', { n: number }> }
  interface Services { service${index}: { n: number } }
  interface Collections { items${index}: { name: string } }
}`;

const using = (path) => `import type { Collections, Hooks, PluginContext, Services } from '${path}';
export function setup(ctx: PluginContext): void {
  ${PATHS.map(
    (_, index) => `ctx.tap('hook${index}', ({ n }) => ({ n: n + ctx.use('service${index}').n }));
  ctx.add('items${index}', { name: 'a' });
  let known${index}: [Hooks['hook${index}'], Services['service${index}'], Collections['items${index}']];`,
  ).join('\n')}
  // @ts-expect-error: nobody has declared it
  ctx.use('other');
}`;

it('merges the hooks, services and collections that are declared through any import path', async () => {
  const tsc = async (cwd, ...args) =>
    (await launch(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), ...args], { cwd })).done;
  const cwd = await folder({
    ...Object.fromEntries(PATHS.map((path, index) => [`declare-${index}.mts`, declaring(path, index)])),
    ...Object.fromEntries(PATHS.map((path, index) => [`use-${index}.mts`, using(path)])),
    'tsconfig.json': {
      compilerOptions: { module: 'nodenext', strict: true, noEmit: true, skipLibCheck: true },
      include: ['*.mts'],
    },
  });
  const installed = join(cwd, 'node_modules/toolpack-runtime');
  await writeFiles(installed, { 'package.json': await readFile(join(ROOT, 'package.json')) });
  await symlink(join(ROOT, 'node_modules'), join(installed, 'node_modules'), 'dir');
  const emit = ['--project', 'tsconfig.build.json', '--noCheck', '--declarationDir', join(installed, 'dist/types')];
  expect(await tsc(ROOT, ...emit)).toMatchObject({ code: 0, stdout: '' });
  expect(await tsc(cwd)).toMatchObject({ code: 0, stdout: '' });
}, 180_000);
