import { describe, expect, it } from '@jest/globals';
import { failureOf, folder, writeFiles } from '../support/runtime.js';
import { runProgram, workspace } from './fs-support.js';

const compilerOptions = { strict: true, jsx: 'preserve', module: 'preserve', lib: ['es2022'], types: [] };
const config = { 'tsconfig.json': { compilerOptions, include: ['src'] } };
const project = {
  ...config,
  'src/parse.ts': 'export function parse(text: string) {\n  return JSON.parse(text); // parse\n}\n',
  'src/index.ts': "export { parse } from './parse';\n",
  'src/use.ts':
    "import { parse } from './index';\nexport const tools = { parse };\nexport function load() {\n  return parse('parse');\n}\n",
  'test/parse.test.ts': "import { parse } from '../src/parse';\nparse('1');\n",
};
const rename = (symbol, newName, more) => ['coding.refactor_rename', { symbol, newName, path: '.', ...more }];

describe('renaming', () => {
  it('changes real references only, through re-exports and in files outside the config', async () => {
    const { call, text } = await workspace(project);
    expect(await call(...rename('parse', 'decode', { dryRun: true }))).toMatch(
      /^Would rename parse to decode at 7 places in 4 files/,
    );
    expect(await text('src/parse.ts')).toBe(project['src/parse.ts']);
    await call(...rename('parse', 'decode'));
    expect(await Promise.all(Object.keys(project).slice(1).map(text))).toEqual([
      'export function decode(text: string) {\n  return JSON.parse(text); // parse\n}\n',
      "export { decode } from './parse';\n",
      "import { decode } from './index';\nexport const tools = { parse: decode };\nexport function load() {\n  return decode('parse');\n}\n",
      "import { decode } from '../src/parse';\ndecode('1');\n",
    ]);
  });

  it("does not keep another caller's outline waiting", async () => {
    // Each line has the compiler build a type of 10,000 keys, so the rename would take minutes.
    const slow = Array.from({ length: 5000 }, (_, n) => `(0 as Record<\`${n}-\${D}\${D}\${D}\${D}\`, 1> & A).size;`);
    const { sdk, call } = await workspace({
      ...config,
      'src/slow.ts': ['interface A { size: 1 }', 'type D = 0|1|2|3|4|5|6|7|8|9;', ...slow].join('\n'),
      'src/parse.ts': project['src/parse.ts'],
    });
    const stop = new AbortController();
    const renaming = failureOf(sdk.callTool(...rename('size', 'length'), { signal: stop.signal }));
    for (let asked = 0; asked < 20; asked++)
      expect(await call('coding.get_outline', { file: 'src/parse.ts' })).toMatch('parse');
    stop.abort();
    expect((await renaming).name).toBe('AbortError');
  });

  it('follows JSX, and keeps a BOM, CRLF and stray bytes', async () => {
    const source = (name) =>
      Buffer.from(
        `\xef\xbb\xbf// \xe9\xa9\r\nconst ${name} = () => null;\r\nexport const a = [<${name}/>, <${name}></${name}>];\r\n`,
        'latin1',
      );
    const { call, hex } = await workspace({ ...config, 'src/a.tsx': source('Btn') });
    await call(...rename('Btn', 'Button'));
    expect(await hex('src/a.tsx')).toBe(source('Button').toString('hex'));
  });

  it('takes a default export and its imports for one thing, and names the files that it left', async () => {
    const { call, text } = await workspace({
      ...config,
      'src/app.ts': "import Btn from './btn'; Btn();",
      'src/btn.ts': 'export default function Btn() {}',
      'src/loose.js': 'window.Btn();',
    });
    expect(await call(...rename('Btn', 'Button'))).toMatch(/still hold the name.*src\/loose.js/);
    expect(await text('src/app.ts')).toBe("import Button from './btn'; Button();");
  });

  it('reaches across referenced projects', async () => {
    const { call, text } = await workspace({
      'lib/tsconfig.json': { compilerOptions: { ...compilerOptions, composite: true, outDir: 'out' } },
      'lib/a.ts': 'export class A { size = 1 }',
      'app/tsconfig.json': { compilerOptions, references: [{ path: '../lib' }] },
      'app/b.ts': "import { A } from '../lib/a'; new A().size; new Set().size;",
    });
    await call(...rename('size', 'width', { path: 'lib' }));
    expect(await text('app/b.ts')).toBe("import { A } from '../lib/a'; new A().width; new Set().size;");
  });

  it.each([
    'function add() {}\nmodule.exports = { add };',
    'function add() {}\nmodule.exports = { add: add };',
    'function add() {}\nexports.add = add;',
    'exports.add = () => {};',
    'module.exports = { add() {} };',
    'export function add() {}',
  ])('reaches the CommonJS users of %j', async (source) => {
    const files = {
      'a.js': source,
      'b.js':
        "const { add } = require('./a');\nconst a = require('./a');\nadd(a.add, a['add'], require('./a').add);\nmodule.exports = { add };",
      'c.cjs': "const { add: plus } = require('./b.js');\nplus();",
      'd.mjs': "import { add } from './a.js';\nadd();",
    };
    const other = 'const own = { add() {} };\nown.add(new Set().add(1));';
    const { call, text } = await workspace({ ...files, 'e.js': other });
    await call('coding.refactor_rename', { symbol: 'add', newName: 'sum', path: 'a.js' });
    for (const [file, before] of Object.entries(files)) expect(await text(file)).toBe(before.replaceAll('add', 'sum'));
    expect(await text('e.js')).toBe(other);
  });

  it('leaves the users of a field alone when the field keeps its name', async () => {
    const user = "const { add } = require('./a');\nadd();\n";
    const { call, text } = await workspace({
      'a.js': 'function add() {}\nconst api = { add };\nmodule.exports = api;',
      'b.js': user,
    });
    await call('coding.refactor_rename', { symbol: 'add', newName: 'sum', path: 'a.js' });
    expect([await text('a.js'), await text('b.js')]).toEqual([expect.stringContaining('{ add: sum }'), user]);
  });

  it('lists the candidates of an ambiguous name, and takes a line to choose', async () => {
    const { call, refusal, text } = await workspace({
      ...config,
      'src/a.ts': 'export const f = (n = 1) => n;\nexport const g = (n = 2) => n;\n',
    });
    expect(await refusal(...rename('n', 'm'))).toMatch(/several.*\nsrc\/a.ts:1:18 .*\nsrc\/a.ts:2:18 /);
    await call(...rename('n', 'm', { path: 'src/a.ts', line: 2 }));
    expect(await text('src/a.ts')).toBe('export const f = (n = 1) => n;\nexport const g = (m = 2) => m;\n');
  });

  it('refuses a rename that would break the code or change its meaning', async () => {
    const source = 'export const a = 1, b = 2;\nexport const f = (c: number) => a + c + Math.abs(1);\n';
    const { refusal, text } = await workspace({ ...config, 'src/a.ts': source, 'p.py': 'snake = 1' });
    expect(await refusal(...rename('a', 'b'))).toMatch(/would not compile.*\n.*TS2451/);
    expect(await refusal(...rename('a', 'class'))).toMatch(/would not compile/);
    expect(await refusal(...rename('a', 'c'))).toMatch(/clash/);
    expect(await refusal(...rename('a', 'x y'))).toMatch(/not a valid identifier/);
    expect(await refusal(...rename('abs', 'size'))).toMatch(/library/);
    expect(await refusal(...rename('nothing', 'x'))).toMatch(/no symbol "nothing"/);
    expect(await refusal(...rename('snake', 'x'))).toMatch(/only TypeScript and JavaScript/);
    expect(await text('src/a.ts')).toBe(source);
  });
});

describe('extracting a function', () => {
  const source =
    'export function f(a: number) {\r\n\tconst b = a * 2;\r\n\tconst c = b + 1;\r\n\tif (c) return 0;\r\n\treturn c;\r\n}\r\n';
  const selection = (startLine, endLine, newFunctionName = 'compute') => [
    'coding.extract_function',
    { file: 'src/a.ts', startLine, startColumn: 0, endLine, endColumn: 99, newFunctionName },
  ];

  it("passes what it needs, returns what is used, and keeps the file's style", async () => {
    const { call, text } = await workspace({ ...config, 'src/a.ts': source });
    await call(...selection(2, 3));
    expect(await text('src/a.ts')).toMatch(
      /\tconst c = compute\(a\);\r\n.*function compute\(a: number\) \{\r\n\tconst b = a \* 2;\r\n.*\treturn c;\r\n\}/s,
    );
    expect(await text('src/a.ts')).not.toMatch(/[^\r]\n/);
    expect(await call('coding.get_diagnostics', { file: 'src/a.ts' })).toBe('No errors.');
  });

  it('keeps the meaning of this and arguments in untyped code', async () => {
    const { call, refusal, text } = await workspace({
      'a.js': 'class A {\n  m(a) {\n    console.log(this.n + a);\n    console.log(arguments);\n  }\n}\n',
    });
    const line = (n, name) => ['coding.extract_function', { ...selection(n, n, name)[1], file: 'a.js' }];
    expect(await refusal(...line(4, 'all'))).toMatch(/"arguments"/);
    await call(...line(3, 'show'));
    expect(await text('a.js')).toMatch(/ {4}this.show\(a\);.*\n {2}show\(a\) \{\n {4}console.log\(this.n \+ a\);/s);
  });

  it('says why it cannot', async () => {
    const { refusal, text } = await workspace({ ...config, 'src/a.ts': source });
    expect(await refusal(...selection(3, 4))).toMatch(/conditional return/);
    expect(await refusal(...selection(2, 3, 'f'))).toMatch(/already uses/);
    expect(await refusal(...selection(2, 30))).toMatch(/no line 30/);
    expect(await text('src/a.ts')).toBe(source);
  });
});

describe('navigating TypeScript', () => {
  it('finds references, definitions and calls', async () => {
    const { call, refusal } = await workspace(project);
    const references = await call('coding.find_references', { symbol: 'parse', path: 'src' });
    expect(references.match(/^\S+:\d+/gm)).toEqual([
      'src/index.ts:1:9',
      'src/use.ts:1:9',
      'src/use.ts:2:23',
      'src/use.ts:4:9',
    ]);
    expect(references).toMatch(/^"parse" of src\/parse.ts:1:16 has 4 references, and 2 outside src/);
    expect(await call('coding.find_references', { symbol: 'load', path: '.', includeDeclaration: true })).toMatch(
      /\nsrc\/use.ts:3:16/,
    );
    const at = { file: 'src/use.ts', line: 4, column: 9 };
    expect(await call('coding.go_to_definition', at)).toBe('src/parse.ts:1:16 export function parse(text: string) {');
    expect(await call('coding.get_call_hierarchy', at)).toMatch(
      /Called by:\n {2}src\/use.ts:4:9 function load\n {2}test\/parse.test.ts:2:0 \(top level\)$/,
    );
    expect(await call('coding.get_call_hierarchy', { ...at, line: 3, column: 16 })).toMatch(
      /Calls:\n {2}src\/parse.ts:1:16 function parse\nCalled by: none/,
    );
    expect(await refusal('coding.go_to_definition', { ...at, line: 5, column: 1 })).toMatch(/no name/);
  });

  it('shows symbols, imports and exports', async () => {
    const source = `import type { T } from './t';\nconst fs = require('fs');\nexport default class A {\n  constructor(private n: number) {}\n  go() { const local = 1; }\n}\nexport const f = () => 1, { k } = fs;\nexport * from './x';\n`;
    const { call, refusal } = await workspace({ 'a.ts': source });
    const file = 'a.ts';
    expect(await call('coding.get_outline', { file })).toBe(
      'const fs (2-2)\nclass A (3-6)\n  method constructor (4-4)\n  property n (4-4)\n  method go (5-5)\nfunction f (7-7)\nconst k (7-7)',
    );
    expect(await call('coding.get_symbols', { file, kind: 'Class' })).toBe('3:21 class A');
    expect(await call('coding.find_symbol', { symbol: 'go', path: '.' })).toBe('a.ts:5:2 method A.go');
    expect(await call('coding.get_imports', { file })).toBe(
      "1: import type { T } from './t';\n2: fs = require('fs')\n8: export * from './x';",
    );
    expect(await call('coding.get_exports', { file })).toBe(
      "3: default class A\n7: function f\n7: const k\n8: export * from './x';",
    );
    expect(await refusal('coding.get_symbols', { file, kind: 'clas' })).toMatch(/Did you mean "class"/);
  });

  it('sees edits, new packages and a changed config while it is warm', async () => {
    const { call, refusal, dir } = await workspace({
      ...config,
      'src/a.ts': "import { n } from 'pkg';\nexport const s: string = n;\n",
    });
    const check = () => call('coding.get_diagnostics', { file: 'src/a.ts' });
    expect(await check()).toMatch(/^src\/a.ts:1:18 error TS2307/);
    await writeFiles(dir, { 'node_modules/pkg/index.d.ts': 'export const n: number;' });
    expect(await check()).toMatch(/^src\/a.ts:2:13 error TS2322/);
    await writeFiles(dir, { 'node_modules/pkg/index.d.ts': 'export const n: null  ;' });
    expect(await check()).toMatch(/'null'/);
    await writeFiles(dir, { 'tsconfig.json': { compilerOptions: { ...compilerOptions, strict: false } } });
    expect(await check()).toBe('No errors.');
    await writeFiles(dir, { 'tsconfig.json': '{ oops' });
    expect(await refusal('coding.get_diagnostics', { file: 'src/a.ts' })).toMatch(/tsconfig.json cannot be read/);
  });

  it('writes nothing when aborted, and answers the next question', async () => {
    const { sdk, call, text } = await workspace(project);
    await failureOf(sdk.callTool(...rename('parse', 'decode'), { signal: AbortSignal.timeout(100) }));
    expect(await call('coding.get_diagnostics', { file: 'src/use.ts' })).toBe('No errors.');
    expect(await text('src/parse.ts')).toBe(project['src/parse.ts']);
  });

  it('lets a program end while the worker is warm', async () => {
    const body = "console.log((await sdk.callTool('coding.get_symbols', { file: 'a.ts' })).content);";
    expect(await runProgram(await folder({ 'a.ts': 'let a;' }), body)).toBe('1:4 variable a');
  });
});
