import { describe, expect, it } from '@jest/globals';
import { workspace } from './fs-support.js';

const samples = {
  'a.py': {
    source:
      'from os import path\nLIMIT = ""\nclass Shape:\n    @property\n    def area(self):\n        local = 1\ndef _hidden(): pass\n',
    outline: ['variable LIMIT (2-2)', 'class Shape (3-6)', '  method area (5-6)', 'function _hidden (7-7)'],
    imports: '1: from os import path',
    exports: ['2: variable LIMIT', '3: class Shape'],
  },
  'a.go': {
    source:
      'package a\nimport "fmt"\ntype Shape struct{ w, h int }\nfunc (s *Shape) Area() int { var local int; return local }\nconst A, b = "", ``\n',
    outline: [
      'struct Shape (3-3)',
      '  property w (3-3)',
      '  property h (3-3)',
      'method Shape.Area (4-4)',
      'const A (5-5)',
      'const b (5-5)',
    ],
    imports: '2: "fmt"',
    exports: ['3: struct Shape', '4: method Shape.Area', '5: const A'],
  },
  'a.rs': {
    source:
      'pub use std::fmt;\npub struct Shape<T>(T);\nimpl<T> Shape<T> {\n    pub fn area(&self) { r""; }\n}\n///\nfn hidden() {} //\n',
    outline: ['struct Shape (2-2)', 'impl Shape (3-5)', '  method area (4-4)', 'function hidden (7-7)'],
    imports: '1: pub use std::fmt;',
    exports: ['1: pub use std::fmt;', '2: struct Shape', '4: method Shape.area'],
  },
  'A.java': {
    source: 'import java.util.List;\npublic class A {\n  private int w = 1, h;\n  public int area() { return w; }\n}\n',
    outline: ['class A (2-5)', '  property w (3-3)', '  property h (3-3)', '  method area (4-4)'],
    imports: '1: import java.util.List;',
    exports: ['2: class A', '4: method A.area'],
  },
  'a.c': {
    source:
      '#include <stdio.h>\n#define N 1\nstatic int (*hook)(void);\nchar *name(struct s *p) { int local; }\nint area(void);',
    outline: ['macro N (2-2)', 'variable hook (3-3)', 'function name (4-4)', 'function area (5-5)'],
    imports: '1: #include <stdio.h>',
    exports: ['2: macro N', '4: function name', '5: function area'],
  },
  'a.cpp': {
    source:
      '#include "a.h"\nnamespace geo {\nclass Shape { int &area(); };\nint &Shape::area() {}\n}\nnamespace { void hidden() {} }\n',
    outline: [
      'namespace geo (2-5)',
      '  class Shape (3-3)',
      '    method area (3-3)',
      '  method Shape.area (4-4)',
      'function hidden (6-6)',
    ],
    imports: '1: #include "a.h"',
    exports: ['2: namespace geo', '3: class geo.Shape', '4: method geo.Shape.area'],
  },
};

describe('languages without a compiler', () => {
  it.each(Object.entries(samples))('show the structure and the syntax errors of %s', async (file, sample) => {
    const windows = `\ufeff${sample.source.replaceAll('\n', '\r\n')}`;
    const { call } = await workspace({
      [file]: sample.source,
      [`windows/${file}`]: windows,
      [`broken/${file}`]: `${sample.source}\n) (`,
    });
    for (const each of [file, `windows/${file}`]) {
      expect((await call('coding.get_outline', { file: each })).split('\n')).toEqual(sample.outline);
      expect(await call('coding.get_imports', { file: each })).toBe(sample.imports);
      expect((await call('coding.get_exports', { file: each })).split('\n')).toEqual(sample.exports);
      expect(await call('coding.get_diagnostics', { file: each })).toMatch(/^No errors.\n\[Only the syntax/);
    }
    expect(await call('coding.get_diagnostics', { file: `broken/${file}` })).toMatch(/^broken.* syntax error/);
  });

  it("report a missing token, and honour Python's __all__", async () => {
    const { call } = await workspace({
      'a.c': 'int f() { return 1 }',
      'a.py': '__all__ = ["a"]\na = b = 1\n',
      'empty.py': '',
    });
    expect(await call('coding.get_diagnostics', { file: 'a.c' })).toMatch(/^a.c:1:18 syntax error: missing ;/);
    expect(await call('coding.get_diagnostics', { file: 'empty.py' })).toMatch(/^No errors/);
    expect(await call('coding.get_exports', { file: 'a.py' })).toBe('1: a');
  });

  it('match references and definitions by name, and say so', async () => {
    const { call } = await workspace({ 'a.py': 'def area(): pass\n', 'b.py': '# area\nprint("😀area", area())\n' });
    expect(await call('coding.find_references', { symbol: 'area', path: '.' })).toMatch(
      /^\[Matched by name.*\nb.py:2:16 [^\n]*$/,
    );
    expect(await call('coding.go_to_definition', { file: 'b.py', line: 2, column: 17 })).toMatch(
      /^\[Matched by name.*\na.py:1:4 function area$/,
    );
  });

  it('refuse what they cannot know', async () => {
    const { refusal } = await workspace({ 'a.py': 'def f(): pass', 'a.rb': 'def f; end' });
    expect(await refusal('coding.get_call_hierarchy', { file: 'a.py', line: 1, column: 4 })).toMatch(/only TypeScript/);
    expect(await refusal('coding.get_outline', { file: 'a.rb' })).toMatch(/not supported/);
    expect(await refusal('coding.get_imports', { file: 'b.py' })).toBe('b.py does not exist.');
  });
});
