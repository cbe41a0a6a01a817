import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { install } from '../bundle/support.js';
import { launch } from '../support/command.js';
import { folder } from '../support/runtime.js';

// In a process of its own, because Jest has a module cache of its own.
const HOST = `import { createInterface } from 'node:readline';
import { Toolpack } from 'toolpack-runtime';
const sdk = await Toolpack.init({ plugins: ['greeter'] });
const greeting = async () => (await sdk.callTool('greet', {})).content;
console.log(await greeting());
for await (const _ of createInterface(process.stdin)) {
  const failure = await sdk.plugins.reload('greeter').then(() => '', (error) => ' ' + error.message);
  console.log(await greeting() + failure);
}`;

const PLUGIN = `{ manifest: { name: 'greeter', version: '1.0.0', apiVersion: 1 }, setup(ctx) {
  ctx.add('tools', { name: 'greet', description: 'Greets', parameters: { type: 'object' }, execute: () => word });
} }`;

const esm = (version, word, entry = 'index.js') => ({
  'package.json': { name: 'greeter', version, type: 'module', exports: `./${entry}` },
  [entry]: `import word from './word.js'; export default ${PLUGIN}`,
  'word.js': `export default '${word}'`,
});
const cjs = (version, word) => ({
  'package.json': { name: 'greeter', version },
  'index.js': `const word = require('./word.js'); module.exports = ${PLUGIN}`,
  'word.js': `module.exports = '${word}'`,
});

const roundabout = (version, word) => ({
  'package.json': {
    name: 'greeter',
    version,
    type: 'module',
    exports: { '.': './index.js', './head': './head.js' },
    tail: word.slice(2),
  },
  'index.js': `import { createRequire } from 'node:module';
    import head from 'greeter/head';
    const word = head + createRequire(import.meta.url)('./package.json').tail;
    export default ${PLUGIN}`,
  'head.js': `export default '${word.slice(0, 2)}'`,
});

async function npmInstall(cwd, ...packages) {
  const folders = await Promise.all(packages.map((files) => folder(files)));
  const flags = ['--install-links', '--offline', '--no-audit', '--no-fund', '--cache', await folder()];
  execFileSync('npm', ['install', ...folders, ...flags], { cwd, stdio: 'pipe' });
}

/** Starts a program with the packages installed. `upgrade` installs others and reloads. */
async function running(...packages) {
  // npm would remove the link to the checkout from the folder that it manages.
  const outer = await folder({ 'app/package.json': { private: true }, 'app/host.mjs': HOST });
  const cwd = join(outer, 'app');
  await install(outer, 'toolpack-runtime');
  await npmInstall(cwd, ...packages);
  const host = await launch(process.execPath, ['host.mjs'], { cwd });
  await host.waitFor('Hello\n');
  return async (...next) => {
    await npmInstall(cwd, ...next);
    host.child.stdin.write('\n');
    await host.waitFor('\n');
    return host.output.stdout.trim().split('\n').at(-1);
  };
}

describe('a reload after npm install', () => {
  it.each([
    ['ES modules', esm],
    ['CommonJS', cjs],
    ['ES modules that import it by name and require its files', roundabout],
  ])('serves each new version of a package of %s, even where its entry has moved', async (_, version) => {
    const upgrade = await running(version('1.0.0', 'Hello'));
    expect(await upgrade(version('1.1.0', 'Ahoy'))).toBe('Ahoy');
    expect(await upgrade(version('2.0.0', 'Hei', 'main.js'))).toBe('Hei');
  });

  it('keeps the old version, and says why, when the new one is broken', async () => {
    const upgrade = await running(esm('1.0.0', 'Hello'));
    expect(await upgrade(esm('1.1.0', "'"))).toMatch(/^Hello .*Version 1.1.0 cannot take the place/);
  });

  it.each(['dependencies', 'peerDependencies'])('is refused when one of its %s has changed too', async (field) => {
    const both = (version, word) => [
      { 'package.json': { name: 'word', version }, 'index.js': `module.exports = '${word}'` },
      {
        'package.json': { name: 'greeter', version, [field]: { word: '*' } },
        'index.js': `const word = require('word'); module.exports = ${PLUGIN}`,
      },
    ];
    const upgrade = await running(...both('1.0.0', 'Hello'));
    expect(await upgrade(...both('2.0.0', 'Ahoy'))).toMatch(/^Hello .*word 2.0.0, but this process has loaded 1.0.0/);
  });
});
