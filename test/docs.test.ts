import { existsSync } from 'node:fs';
import { readFile, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { lexer } from 'marked';
import { glob } from 'tinyglobby';
import { launch, ROOT } from './support/command.js';
import { folder } from './support/runtime.js';

const read = async (patterns) =>
  Promise.all((await glob(patterns)).map(async (file) => [file, await readFile(file, 'utf8')]));
const pages = () => read(['README.md', 'docs/**/*.md', 'examples/README.md']);

it('documents every error code, and no other', async () => {
  const source = (await read(['{cli,sdk,plugins,providers,kernel,kit,schemas}/**/*.ts']))
    .map(([, text]) => text)
    .join('\n');
  const thrown = [
    ...source.matchAll(/\b(?:fault|refuse|super|new \w+Error)\([^;]*?'([A-Z][A-Z_]{4,})'|code: string = '(\w+)'/g),
  ].map((match) => match[1] ?? match[2]);
  const documented = (await readFile('docs/errors.md', 'utf8')).match(/(?<=`)[A-Z][A-Z_]+(?=`)/g);
  expect([...new Set(thrown)].filter((code) => !documented.includes(code))).toEqual([]);
  expect(documented.filter((code) => !source.includes(`'${code}'`))).toEqual([]);
});

it('links only to files that exist', async () => {
  const links = (await pages()).flatMap(([file, text]) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, to]) => join(dirname(file), to)),
  );
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(text) {
  const anchors = [];
  for (const { type, text: heading } of lexer(text)) {
    if (type !== 'heading') continue;
    const slug = heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.includes(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.push(anchor);
  }
  return anchors;
}

it('links only to headings that exist', async () => {
  const links = (await pages()).flatMap(([file, text]) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)/g)].map(([, to, anchor]) => ({
      from: file,
      to: to ? join(dirname(file), to) : file,
      anchor,
    })),
  );
  const targets = await read([...new Set(links.map(({ to }) => to))]);
  const anchors = new Map(targets.map(([file, text]) => [file, anchorsOf(text)]));
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter(({ to, anchor }) => !anchors.get(to)?.includes(anchor))).toEqual([]);
});

it('has code samples that type-check', async () => {
  const samples = (await pages()).flatMap(([file, text]) =>
    [...text.matchAll(/^```ts\n(import .*?)^```/gms)].map(([, code], index) => [
      `${file.replaceAll('/', '-')}-${index}.mts`,
      code,
    ]),
  );
  const compilerOptions = { rootDir: '/', typeRoots: [join(ROOT, 'node_modules/@types')] };
  const cwd = await folder({
    ...Object.fromEntries(samples),
    'tsconfig.json': { extends: join(ROOT, 'tsconfig.json'), compilerOptions, include: ['*.mts'] },
  });
  await symlink(join(ROOT, 'node_modules'), join(cwd, 'node_modules'), 'dir');
  expect(
    await (await launch(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], { cwd })).done,
  ).toMatchObject({ code: 0, stdout: '' });
}, 180_000);
