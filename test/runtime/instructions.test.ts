import { readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { textOf } from 'toolpack-runtime/plugin';
import { modelFile, toolpack } from '../support/command.js';
import { calling, folder, start, startScripted, tapping } from '../support/runtime.js';

const skill =
  '---\nname: release\n# Keep me\ndescription: >\n  Publishes a new\n  version\nlicense: MIT\n---\n\nTag it.\n';
const plugins = ['instructions'];

async function promptIn(cwd, options = {}) {
  const warnings = [];
  const { sdk, model } = await startScripted(['ok'], {
    cwd,
    baseContext: false,
    plugins: [...plugins, tapping('log', ({ message }) => warnings.push(message))],
    ...options,
  });
  await sdk.generate('Go');
  return { system: model.requests[0].system, warnings };
}

it('gives the model AGENTS.md and the list of skills, however they were saved', async () => {
  const windows = (text) => `\uFEFF\r\n${text.replaceAll('\n', '\r\n')}`;
  const clean = await promptIn(await folder({ 'AGENTS.md': 'Use\ntabs.', '.agents/skills/release/SKILL.md': skill }));
  expect(clean.system).toMatch(/Use\ntabs\..*- release: Publishes a new version$/s);
  expect(
    await promptIn(
      await folder({
        'agents.md': windows('Use\ntabs.'),
        '.claude/skills/release/skill.md': windows(skill),
        '.claude/skills/README.md': '',
      }),
    ),
  ).toEqual(clean);
});

it('is off in the library and on in the command', async () => {
  const cwd = await folder({ 'AGENTS.md': 'Use tabs.', 'model.ts': modelFile('({ system }) => system') });
  expect((await promptIn(cwd, { plugins: [] })).system).toBe('');
  expect((await toolpack(['run', '-p', './model.ts', 'Go'], { cwd })).stdout).toContain('Use tabs.');
});

it('leaves out what it cannot use, and says why', async () => {
  const cwd = await folder({
    '.agents/skills/bare/SKILL.md': 'No front matter',
    '.agents/skills/broken/SKILL.md': '---\ndescription: [\n---\n',
    '.agents/skills/latin/SKILL.md': Buffer.from(`${skill}©`, 'latin1'),
    '.agents/skills/wide/SKILL.md': Buffer.from(skill, 'utf16le'),
  });
  await symlink(join(await folder({ secret: 'Outside' }), 'secret'), join(cwd, 'AGENTS.md'));
  const { system, warnings } = await promptIn(cwd);
  expect([system, ...warnings]).toEqual([
    '',
    ...[/outside the workspace/, /bare.*front matter/, /broken.*faulty/, /latin.*UTF-8/, /wide.*UTF-8/].map(
      expect.stringMatching,
    ),
  ]);
});

it.each([
  ['description: Use when: it is late', 'Use when: it is late'],
  ['name:\ndescription: Closes ticket #12', 'Closes ticket #12'],
  ['description: "Quoted: yes" # A comment', 'Quoted: yes'],
  ['description: On two\n  lines', 'On two lines'],
])('reads the front matter %j as it was meant, and an update keeps it and the line endings', async (fields, meant) => {
  const path = '.agents/skills/a/SKILL.md';
  const cwd = await folder({ [path]: `---\t\n${fields}\n---\nOld`.replaceAll('\n', '\r\n') });
  const sdk = await start({ cwd, plugins });
  await sdk.callTool('skill.update', { name: 'a', instructions: 'New' });
  expect((await sdk.callTool('skill.list', {})).content).toBe(`- a: ${meant}`);
  expect(await readFile(join(cwd, path), 'utf8')).toMatch(/^([^\n]*\r\n)+New\r\n$/);
});

it('creates, lists, finds, reads and updates skills', async () => {
  const cwd = await folder({ '.agents/skills/release/SKILL.md': skill });
  const sdk = await start({ cwd, plugins });
  const call = async (name, args) => (await sdk.callTool(`skill.${name}`, args)).content;
  const tricky = {
    name: 'triage',
    description: 'Bugs: "sort" them\n---\nname: other',
    instructions: '---\nRead first.',
  };

  await call('create', tricky);
  expect(await call('create', tricky)).toContain('exists already');
  expect(await call('create', { ...tricky, name: '../out' })).toContain('Invalid arguments');
  expect(await call('create', { ...tricky, name: 'blank', description: ' ' })).toContain('Invalid arguments');
  expect(await call('list')).toBe('- release: Publishes a new version\n- triage: Bugs: "sort" them --- name: other');
  expect(await call('search', { query: 'publishing' })).toBe('- release: Publishes a new version');
  expect(await call('read', { name: 'triage' })).toMatch(/triage\n\n---\nRead first\.$/);
  expect(await call('read', { name: 'relase' })).toContain('Did you mean "release"?');

  await call('update', { name: 'release', instructions: 'Tag and push.' });
  expect(await readFile(join(cwd, '.agents/skills/release/SKILL.md'), 'utf8')).toMatch(
    /# Keep me.*Publishes.*license: MIT\n---\n\nTag and push\.\n$/s,
  );
});

describe('instructions in several folders', () => {
  const said = ({ system, entries }) =>
    [...[system, ...entries.filter(({ role }) => role === 'user').map(textOf)].join('\n').matchAll(/^Rule (\w+)/gm)]
      .map(([, rule]) => rule)
      .join(' ');
  const files = {
    'AGENTS.md': 'Rule outside',
    'repo/.git/HEAD': '',
    'repo/CLAUDE.md': '\uFEFFRule top\r\n',
    'repo/app/AGENTS.md': 'Rule app',
    'repo/app/CLAUDE.md': 'Rule second',
    'repo/app/lib/claude.md': 'Rule lib',
    'repo/app/lib/deep/AGENTS.md': 'Rule deep',
    'repo/app/lib/deep/a.txt': '',
    'repo/app/other/AGENTS.md': 'Rule other',
    'repo/app/node_modules/x/AGENTS.md': 'Rule stranger',
    'repo/sibling/AGENTS.md': 'Rule sibling',
  };

  it("come from the repository's root down, and from deeper folders once they are touched", async () => {
    const script = [
      calling('fs.batch_read', { paths: ['../sibling/AGENTS.md', 'node_modules/x/AGENTS.md'] }),
      calling('fs.stat', { filePath: 'lib/deep/a.txt' }),
    ];
    const cwd = join(await folder(files), 'repo/app');
    const { sdk, model } = await startScripted([...script, 'ok'], { cwd, tools: true, plugins: ['instructions'] });
    await sdk.generate('Go');
    expect(model.requests.map(said)).toEqual(['top app', 'top app', 'top app lib deep']);
  });

  it('do not follow a link out of the repository', async () => {
    const top = await folder(files);
    await symlink(join(top, 'AGENTS.md'), join(top, 'repo/AGENTS.md'));
    const { sdk, model } = await startScripted(['ok'], { cwd: join(top, 'repo/app'), plugins: ['instructions'] });
    await sdk.generate('Go');
    expect(said(model.requests[0])).toBe('app');
  });
});

it.each(['true', '"True"', 'yes'])('keeps a skill with disable-model-invocation: %s from the model', async (value) => {
  const skill = (more) => `---\ndescription: Ships things\n${more}\n---\nSteps`;
  const cwd = await folder({
    '.claude/skills/plain/SKILL.md': skill('disable-model-invocation: false'),
    '.claude/skills/risky/SKILL.md': skill(`disable-model-invocation: ${value}`),
  });
  const script = [
    calling('skill.list'),
    calling('skill.search', { query: 'ships' }),
    calling('skill.read', { name: 'risky' }),
    'ok',
  ];
  const { sdk, model } = await startScripted(script, { cwd, plugins: ['instructions'] });
  const [list, search, read] = (await sdk.generate('Go')).tool_calls.map(({ result }) => result);
  expect([list, search, read]).toEqual([
    '- plain: Ships things',
    '- plain: Ships things',
    'There is no skill "risky".',
  ]);
  expect(model.requests[0].system).toMatch(/^(?!.*risky).*plain/s);
});
