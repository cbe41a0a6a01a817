import { readdir, readFile } from 'node:fs/promises';
import { expect, it } from '@jest/globals';
import { glob } from 'tinyglobby';

/** The seams that are not hooks, by what their use looks like. */
const SEAMS = { workers: "use('workers')", 'run.purpose': 'run.purpose', 'run.steer': 'run.steer(' };

const found = (text, pattern) => [...text.matchAll(pattern)].map(([, match]) => match);
const textOf = async (files) => (await Promise.all(files.map((file) => readFile(file, 'utf8')))).join('\n');

const rows = (await readFile('examples/README.md', 'utf8'))
  .split('\n')
  .filter((line) => line.startsWith('| ['))
  .map((line) => line.split('|'))
  .map(([, example, , hooks]) => ({ files: found(example, /\]\(([^)/]+)/g), hooks: found(hooks, /`(.+?)`/g) }));

it('lists every example', async () => {
  const present = (await readdir('examples')).filter((name) => name !== 'README.md');
  expect(rows.flatMap(({ files }) => files).sort()).toEqual(present.sort());
});

it('names the hooks and seams that each example really uses', async () => {
  for (const { files, hooks } of rows) {
    const source = await textOf(files.filter((file) => file.endsWith('.ts')).map((file) => `examples/${file}`));
    const seams = Object.keys(SEAMS).filter((seam) => source.includes(SEAMS[seam]));
    const used = [...found(source, /\.tap\(\s*'(\w+)'/g), ...seams];
    expect([files, hooks.toSorted()]).toEqual([files, used.sort()]);
  }
});

it('has an example for every hook and every seam', async () => {
  const source = await textOf(await glob('{schemas,kernel,sdk,plugins,providers}/**/*.ts'));
  const declared = found(source, /^\s+(\w+): Hook</gm);
  expect(declared).toEqual(expect.arrayContaining(['ready', 'toolGuard', 'httpRequest']));
  const shown = rows.flatMap(({ hooks }) => hooks);
  expect([...declared, ...Object.keys(SEAMS)].filter((name) => !shown.includes(name))).toEqual([]);
});
