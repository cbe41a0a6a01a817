import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { folder, forAllTests, start, startScripted, tool } from '../support/runtime.js';

// It runs nothing: only the verdict is of interest.
const shell = tool('shell', () => 'ok', { effects: ['shell'] });

/** Gives a function from a call to `allow`, `ask` or `deny`. Its `always` is what the last question offered. */
async function judging(policy, options = {}) {
  const approve = ({ always }) => {
    verdictOn.always = always;
    return { approved: false, reason: 'Asked.' };
  };
  const sdk = await start({ customTools: [shell], policy, approve, ...options });
  async function verdictOn(name, args) {
    const { content, isError } = await sdk.callTool(name, args);
    return !isError ? 'allow' : content.endsWith('Asked.') ? 'ask' : /was denied/.test(content) ? 'deny' : content;
  }
  return verdictOn;
}

describe('rules for commands', () => {
  const rules = [
    { command: ['npm test *', 'echo *', 'npm  run lint', 'git *', 'say "a b"'], action: 'allow' },
    { command: 'git push --force *', action: 'ask' },
    { command: 'rm *', action: 'deny' },
  ];
  const LINES = {
    allow: [
      'npm test',
      '  npm   test\t-- --watch=false ',
      `"npm" 'test' src/*.ts`,
      'n\\pm te""st',
      'npm \\\ntest',
      'npm test && npm run lint || echo failed; echo done\necho | echo',
      'npm test # && rm x',
      "echo '$(rm x)' '`rm x`' \\$HOME",
      'echo "a; rm x" a\\;rm \\> x',
      "say 'a b'",
    ],
    ask: [
      'npm tests',
      'npm run lint --fix',
      'NPM test',
      './npm test',
      '"npm test"',
      'npm\\ test',
      'npm\u00a0test',
      'say a b',
      'npm test; touch x',
      'npm test\ntouch x',
      'npm test | sh',
      'npm test # comment \\\ntouch x',
      'echo a#b; touch x',
      'echo "\\\\"; touch x',
      "echo '\\'; touch x",
      'git push --force origin',
      'npm test &',
      'npm test > x',
      'npm test 2>&1',
      '> x npm test',
      'npm test < x',
      'npm test <<< x',
      'npm test <<END\nx\nEND',
      'npm test $(echo x)',
      'npm test "`echo x`"',
      'npm test <(echo x)',
      'npm test $FLAGS',
      'echo ${x:=y}',
      'echo $((x))',
      'echo $[x]',
      "echo $'\\''",
      'git push --{force,all}',
      'PATH=. npm test',
      'PATH=.; npm test',
      'ech? x',
      '(npm test)',
      '{ npm test; }',
      '! npm test',
      'echo() { npm test; }',
      'if npm test; then echo; fi',
      'echo "unclosed',
      'npm test &&',
      'npm test )',
      '# nothing',
      'sh -c "rm x"',
    ],
    deny: [
      'rm',
      '/bin/rm x',
      "\\r'm' x",
      'npm test && rm x',
      'echo "$(echo `rm x`)"',
      'A=1 rm x > y',
      'for f in a; do rm $f; done',
      'echo <<END\n$(rm x)\nEND',
    ],
  };
  let verdictOn;
  beforeAll(() =>
    forAllTests(async () => {
      verdictOn = await judging({ effects: { shell: 'ask' }, rules });
    }),
  );

  it.each(Object.entries(LINES).flatMap(([verdict, lines]) => lines.map((line) => [verdict, line])))(
    '%s %j',
    async (verdict, command) => expect(await verdictOn('shell', { command })).toBe(verdict),
  );

  it.each([
    ['npm run build -- --watch && npm test && ls -l && ls', ['npm run build *', 'ls *']],
    ['cargo test cart', ['cargo test *']],
    ['npm exec cowsay', ['npm exec cowsay']],
    ['mv a "b c"', ['mv a "b c"']],
    ['mv *.ts old', undefined],
    ['rmdir "~"', undefined],
    ["mv 'app/[id]' old", undefined],
    ['mv ~/a b', ['mv ~/a b']],
    ['ls > x', undefined],
    ['git push --force', undefined],
  ])('are offered for %j, and then allow it', async (command, patterns) => {
    await verdictOn('shell', { command });
    const { always } = verdictOn;
    expect(always).toEqual(patterns?.map((pattern) => ({ tool: 'shell', command: pattern, action: 'allow' })));
    const later = await judging({ effects: { shell: 'ask' }, rules: [...rules, ...(always ?? [])] });
    expect(await later('shell', { command })).toBe(patterns ? 'allow' : 'ask');
  });

  it.each([
    ['git add src', 'git add *'],
    ['git checkout -b fix', 'git checkout -b fix'],
    ['git clean -n', 'git clean -n'],
    ['git reset HEAD a', 'git reset HEAD a'],
    ['git push origin fix', 'git push origin fix'],
  ])('are offered for %j with no room to discard work', async (command, pattern) => {
    const verdictOn = await judging({ effects: { shell: 'ask' } });
    await verdictOn('shell', { command });
    expect(verdictOn.always).toEqual([{ tool: 'shell', command: pattern, action: 'allow' }]);
  });

  it('ask about a line that could hide a denied command, where the shell is allowed', async () => {
    const [wary, easy] = [await judging({ rules }), await judging({ rules: rules.slice(0, 1) })];
    expect(await wary('shell', { command: 'touch x' })).toBe('allow');
    expect(await wary('shell', { command: '$(echo rm) x' })).toBe('ask');
    expect(await easy('shell', { command: '$(echo rm) x' })).toBe('allow');
  });

  it('open a denied shell for their commands alone, and never one that is switched off', async () => {
    const policy = { effects: { shell: 'deny' }, rules };
    const narrow = await judging(policy);
    expect(await narrow('shell', { command: 'npm test' })).toBe('allow');
    expect(await narrow('shell', { command: 'npm test > x' })).toBe('deny');
    const off = await judging(policy, { security: { allowShell: false } });
    expect(await off('shell', { command: 'npm test' })).toBe('deny');

    const { sdk, model } = await startScripted(['Hello'], { customTools: [shell], policy });
    await sdk.generate('Hi');
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual(['shell']);
  });
});

describe('rules for paths', () => {
  const upload = tool('upload', () => 'ok', { effects: ['write'] });
  async function inProject(policy) {
    const outside = await folder();
    const cwd = await folder({ 'src/a': 'a', 'docs/b': 'b', '.env': 'c' });
    await symlink('../docs', join(cwd, 'src/docs'));
    await symlink('../.env', join(cwd, 'src/settings'));
    await symlink(outside, join(cwd, 'src/out'));
    const options = { cwd, plugins: ['fs-tools'], customTools: [upload], security: { allowedPaths: [outside] } };
    const verdictOn = await judging({ effects: { write: 'ask' }, ...policy }, options);
    return { cwd, verdictOn, writing: (path) => verdictOn('fs.write_file', { path, content: '' }) };
  }
  const verdictsOf = async (writing, expected) => {
    const found = {};
    for (const path of Object.keys(expected)) found[path] = await writing(path);
    expect(found).toEqual(expected);
  };

  it('go by where each path of a call really leads', async () => {
    const rules = [
      { path: ['src/**', 'app/(shop)/'], action: 'allow' },
      { path: '**/.env', action: 'deny' },
    ];
    const { cwd, verdictOn, writing } = await inProject({ rules });
    await verdictsOf(writing, {
      './src/new/a': 'allow',
      [join(cwd, 'src/a')]: 'allow',
      'app/(shop)/page': 'allow',
      'app/shop/page': 'ask',
      'src/../docs/b': 'ask',
      'src/docs/b': 'ask',
      'src/out/a': 'ask',
      'src/.git/config': 'ask',
      'src/settings': 'deny',
      '.hidden/.ENV': 'deny',
    });
    expect(await verdictOn('fs.move', { path: 'src/a', new_path: 'a' })).toBe('ask');
    const files = ['src/b', 'b'].map((path) => ({ path, content: '' }));
    expect(await verdictOn('fs.batch_write', { files })).toBe('ask');
    expect(await verdictOn('fs.batch_read', { paths: ['src/a', '.env'] })).toBe('deny');
    expect(await verdictOn('upload', { path: 'src/a' })).toBe('ask');
  });

  it('accept edits in the workspace, but not to what could loosen the policy', async () => {
    const { verdictOn, writing } = await inProject({ acceptEdits: true });
    await verdictsOf(writing, {
      'docs/new': 'allow',
      'src/out/a': 'ask',
      'src/settings': 'ask',
      '.git/hooks/pre-commit': 'ask',
      'toolpack.config.ts': 'ask',
    });
    expect(verdictOn.always).toBeUndefined();
    expect(await verdictOn('fs.delete_dir', { path: '.' })).toBe('ask');
    expect(await verdictOn('upload', { path: 'src/a' })).toBe('ask');
    expect(await verdictOn('upload', { file: 'no path\0'.repeat(100) })).toBe('ask');
    expect(verdictOn.always).toEqual([{ tool: 'upload', action: 'allow' }]);
    expect(await (await inProject({ acceptEdits: true, effects: { write: 'deny' } })).writing('a')).toBe('deny');
  });
});
