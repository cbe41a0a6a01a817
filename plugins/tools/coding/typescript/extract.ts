import ts from 'typescript';
import type { Position, Rewrite } from '../facts.js';
import { sourceIn } from './declarations.js';
import { applyChanges, namesIn, offsetAt } from './positions.js';
import { mustBeIdentifier, problemsAddedBy } from './problems.js';
import type { Projects } from './projects.js';

export interface Selection {
  readonly file: string;
  readonly start: Omit<Position, 'file'>;
  readonly end: Omit<Position, 'file'>;
  readonly name: string;
}

/** Works out the extraction into the outermost scope where the result compiles. Writes nothing. */
export function extractFunction(projects: Projects, { file, start, end, name }: Selection): Rewrite {
  mustBeIdentifier(name);
  const project = projects.of(file);
  const source = sourceIn([project], file);
  const range = { pos: offsetAt(source, start), end: offsetAt(source, end) };
  if (range.end <= range.pos) throw new Error('The selection is empty, or ends before it starts.');
  if (namesIn(source, (node) => node.text === name).length > 0) {
    throw new Error(`The file already uses the name "${name}". Choose another.`);
  }

  // The compiler offers to move these where they mean something else, and only strict code would fail to compile.
  const borrowed = borrowedFromFunction(source, range);
  if (borrowed.has('arguments')) throw new Error('Nothing was extracted: the selection uses "arguments".');
  const passesThis = (text: string): boolean => text.includes(`.${name}`) || text.includes(`${name}.call(this`);

  const preferences = { provideRefactorNotApplicableReason: true };
  const actions = project.service
    .getApplicableRefactors(file, range, preferences, 'invoked', 'refactor.extract.function')
    .flatMap((refactor) => refactor.actions)
    .filter(({ kind }) => kind === 'refactor.extract.function');
  const reasons = actions.flatMap((action) => action.notApplicableReason ?? []);
  for (const action of actions.filter((each) => !each.notApplicableReason).reverse()) {
    const result = project.service.getEditsForRefactor(
      file,
      styleOf(source.text),
      range,
      'Extract Symbol',
      action.name,
      preferences,
    );
    const changes = result?.edits[0]?.textChanges ?? [];
    // The compiler picks a name that is nowhere else in the file, and says where it first stands.
    const placeholder = /^[\w$]+/.exec(applyChanges(source.text, changes).slice(result?.renameLocation))?.[0];
    const pattern = new RegExp(`\\b${placeholder}\\b`, 'g');
    const named = changes.map(({ span, newText }) => ({ span, newText: newText.replace(pattern, () => name) }));
    if (borrowed.size > 0 && !named.some(({ newText }) => passesThis(newText))) continue;
    const rewrite = { file: source.fileName, before: source.text, after: applyChanges(source.text, named) };
    const problems = problemsAddedBy(projects, [rewrite], [{ project, file }]);
    if (changes.length > 0 && problems.length === 0) return rewrite;
    reasons.unshift(`The result would not compile:\n${problems.join('\n')}`);
  }
  throw new Error(`Nothing was extracted. ${reasons[0] ?? 'Select whole statements or one expression.'}`);
}

/** Which of `this`, `super` and `arguments` the range takes from a function around it. */
function borrowedFromFunction(source: ts.SourceFile, range: ts.TextRange): Set<string> {
  const found = new Set<string>();
  const visit = (node: ts.Node): void => {
    if (node.end <= range.pos || node.getStart() >= range.end) return;
    const hasItsOwn = ts.isClassLike(node) || (ts.isFunctionLike(node) && !ts.isArrowFunction(node));
    if (hasItsOwn && node.getStart() >= range.pos) return;
    const isMember = node.parent && ts.isPropertyAccessExpression(node.parent) && node.parent.name === node;
    if (ts.isToken(node) && !isMember && /^(this|super|arguments)$/.test(node.getText())) found.add(node.getText());
    node.forEachChild(visit);
  };
  visit(source);
  return found;
}

function styleOf(text: string): ts.FormatCodeSettings {
  const indent = /^(\t| {2,8})(?=[^\s*])/m.exec(text)?.[1] ?? '  ';
  const size = indent === '\t' ? 4 : indent.length;
  return {
    ...ts.getDefaultFormatCodeSettings(/\r?\n/.exec(text)?.[0] ?? '\n'),
    convertTabsToSpaces: indent !== '\t',
    indentSize: size,
    tabSize: size,
  };
}
