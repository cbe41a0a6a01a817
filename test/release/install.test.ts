import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { chromium } from 'playwright-core';
import { client, lines, newAgent } from '../agents/support.js';
import { describeWith } from '../network/services.js';
import { launch, modelFile, ROOT } from '../support/command.js';
import { afterTest, eventually, folder, forAllTests, writeFiles } from '../support/runtime.js';
import { run, withNode } from './support.js';

const { exports } = JSON.parse(await readFile('package.json', 'utf8'));
const IMPORTS = Object.keys(exports).flatMap((path) => (exports[path].types ? `toolpack-runtime${path.slice(1)}` : []));

const greeter = (word) => `import { definePlugin, defineTool } from 'toolpack-runtime';
const word: string = '${word}';
export default definePlugin({
  manifest: { name: 'greeter', version: '1.0.0', apiVersion: 1 },
  setup(ctx) {
    ctx.add('tools', defineTool({ name: 'greet', description: 'Greets', effects: [], parameters: { type: 'object' }, execute: () => word }));
  },
});`;

const TYPED = `${IMPORTS.map((name, index) => `export * as entry${index} from '${name}';`).join('\n')}
import { Toolpack } from 'toolpack-runtime';
export const answer = async (): Promise<string | null> => (await (await Toolpack.init()).generate('Hi')).content;
// @ts-expect-error: the types are real ones
export const wrong = () => Toolpack.init({ tools: 7 });`;

const PROJECT = {
  'package.json': { name: 'app', private: true, type: 'module' },
  'toolpack.config.json': { plugins: ['./model.ts', './greeter.ts'] },
  'model.ts': modelFile(
    `({ entries }) => entries.at(-1).role === 'tool' ? String(entries.at(-1).content) : { calls: [{ name: 'greet' }] }`,
  ),
  'greeter.ts': greeter('Hello'),
  'typed.mts': TYPED,
  'typed.cts': TYPED,
  'tsconfig.json': {
    compilerOptions: { module: 'nodenext', strict: true, noEmit: true, types: ['node'] },
    files: ['typed.mts', 'typed.cts', 'greeter.ts'],
  },
};

describe.each([20, 24])('on Node %i', (major) => {
  let env;
  let clone;
  beforeAll(() =>
    forAllTests(async () => {
      [env, clone] = [await withNode(major), await folder()];
      expect(await run(env, clone, 'node', '--version')).toMatch(`v${major}.`);
      await run(env, clone, 'git', 'clone', ROOT, '.');
      await run(env, clone, 'npm', 'ci');
    }),
  );

  describe.each(['npm pack', 'a git URL'])('installed from %s', (source) => {
    let cwd;
    beforeAll(() =>
      forAllTests(async () => {
        cwd = await folder(PROJECT);
        if (source === 'npm pack') await run(env, clone, 'npm', 'pack', '--pack-destination', cwd);
        const tarball = (await readdir(cwd)).find((name) => name.endsWith('.tgz'));
        await run(
          env,
          cwd,
          'npm',
          'install',
          tarball ? `./${tarball}` : `git+${pathToFileURL(ROOT)}`,
          `@types/node@${major}`,
        );
      }),
    );
    const toolpack = (...args) =>
      launch(join(cwd, 'node_modules/.bin/toolpack'), [...args, '--trust'], { cwd, env: { PATH: env.PATH } });

    async function served() {
      const server = await toolpack('serve', '--port', '0', '--watch');
      await server.waitFor('Console: ');
      const [, serverUrl, token, link] = /on (\S+)\nToken: (\S+)\nConsole: (\S+)/.exec(server.output.stdout);
      return { ...server, link, agentx: await client({ serverUrl, headers: { authorization: `Bearer ${token}` } }) };
    }

    it('gives the same exports to import and to require, without Temporal', async () => {
      const same = `async (name) => { const [a, b] = [require(name), await import(name)];
        return Object.keys(b).length > 0 && Object.keys(b).every((key) => a[key] === b[key]); }`;
      const script = `Promise.all(${JSON.stringify(IMPORTS)}.map(${same})).then((all) => console.log(all.join()))`;
      expect(await run(env, cwd, 'node', '--input-type=commonjs', '-e', script)).toBe(`${IMPORTS.map(() => true)}\n`);
      expect(await readdir(join(cwd, 'node_modules'))).not.toContain('@temporalio');
    });

    it('has types for ES modules and for CommonJS', async () => {
      expect(await run(env, cwd, 'node', 'node_modules/typescript/bin/tsc')).toBe('');
    });

    it('has the command, and the tools that run in a worker, a child or a binary', async () => {
      expect(await (await toolpack('run', 'Greet me')).done).toMatchObject({ code: 0, stdout: 'Hello\n' });
      for (const [name, args, expected] of [
        ['fs.search', { path: '.', query: 'Greets' }, 'greeter.ts'],
        ['coding.get_outline', { file: 'typed.mts' }, 'answer'],
        ['db.query', { db: 'new.db', sql: 'CREATE TABLE t (a)' }, 'changes'],
      ]) {
        const { stdout, stderr } = await (await toolpack('call', name, JSON.stringify(args), '--yes')).done;
        expect(stdout || stderr).toContain(expected);
      }
    });

    it('ejects a built-in, which then takes its place', async () => {
      expect(await (await toolpack('eject', 'coding-tools')).done).toMatchObject({ code: 0 });
      const call = await toolpack('call', '-p', './coding-tools', 'coding.get_outline', '{"file":"typed.mts"}');
      expect((await call.done).stdout).toContain('answer');
    });

    it('reloads a TypeScript plugin while it serves', async () => {
      const { agentx, output } = await served();
      const { agentId } = await newAgent(agentx);
      await agentx.sessions.send(agentId, 'Greet me');
      await writeFiles(cwd, { 'greeter.ts': greeter('Ahoy') });
      await eventually(() => expect(output.stderr).toContain('greeter reloaded'));
      await agentx.sessions.send(agentId, 'Again');
      const answers = lines(await agentx.sessions.getMessages(agentId)).filter((line) => line.startsWith('greet'));
      expect(answers).toEqual(['greet -> Hello', 'greet -> Ahoy']);
    });

    describeWith('TOOLPACK_TEST_CHROMIUM')('in Chromium', () => {
      it('opens the console', async () => {
        const { agentx, link } = await served();
        await newAgent(agentx, { name: 'Fresh agent' });
        const browser = await chromium.launch({ executablePath: process.env.TOOLPACK_TEST_CHROMIUM });
        afterTest(() => browser.close());
        const page = await browser.newPage();
        await page.goto(link);
        await eventually(async () => expect(await page.innerText('body')).toContain('Fresh agent'));
      });
    });
  });

  it('installs the slim package in under 75 MB, without compiling, and says what is missing', async () => {
    const cwd = await folder(PROJECT);
    await run(env, clone, 'npm', 'run', 'pack:slim', '--', '--pack-destination', cwd);
    const tarball = (await readdir(cwd)).find((name) => name.endsWith('.tgz'));
    const log = await run(env, cwd, 'npm', 'install', '--foreground-scripts', `./${tarball}`);
    expect(log).not.toMatch(/gyp|prebuild/);
    expect(Number.parseInt(await run(env, cwd, 'du', '-sk', 'node_modules'), 10) * 1024).toBeLessThan(75e6);

    const toolpack = async (...args) =>
      (await launch(join(cwd, 'node_modules/.bin/toolpack'), [...args, '--trust'], { cwd, env: { PATH: env.PATH } }))
        .done;
    expect(await toolpack('run', 'Greet me')).toMatchObject({ code: 0, stdout: 'Hello\n' });
    const { stderr } = await toolpack('check');
    const [, missing] = /"coding-tools" lacks packages. Run: npm install (.*)/.exec(stderr);
    await run(env, cwd, 'npm', 'install', ...missing.split(' '), `@types/node@${major}`);
    expect((await toolpack('call', 'coding.get_outline', '{"file":"typed.mts"}')).stdout).toContain('answer');
    expect(await run(env, cwd, 'node', 'node_modules/typescript/bin/tsc')).toBe('');
  });

  it('passes its tests in a fresh clone', async () => {
    expect(await run(env, clone, 'npm', 'test')).toMatch(/^Tests: +(\d+ skipped, )?\d+ passed/m);
  });
});
