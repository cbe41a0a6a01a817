import { type Command, forEachChild, parse, type SyntaxNode } from 'unbash';
import { listed, type Part, type Rule, wildcard } from './rules.js';

/** Plain words, joined by `&&`, `||`, `|`, `;` and line breaks. Anything else could run or write what no word shows. */
const UNDERSTOOD = /^(Script|Statement|AndOr|Pipeline|Command|Word|Literal|SingleQuoted|DoubleQuoted|Glob)$/;
const EXPANDS = /^~|[?[]/;
/** cmd and PowerShell read only these as bash does. */
const PLAIN_ON_WINDOWS = /^[\w ./:=+-]*$/;
/** The start of a command that says what it does, whatever follows. `rm`, `node` or `git reset` has no such start. */
const GIST =
  /^(?:(?:(?:npm|pnpm|yarn|bun) run|cargo|go|dotnet|npm|pnpm|yarn|bun) (?!(?:run|exec|x|dlx) )[a-z][\w:-]*|git (?:status|diff|log|show|blame|ls-files|rev-parse|add|commit)|ls|pwd|echo|cat|head|tail|wc|grep|pytest|jest|vitest|tsc)(?= |$)/;

/** Every command of a shell line, those inside substitutions and loops too. */
export function commandsIn(line: string): Part[] {
  const commands: Part[] = [];
  const script = parse(line);
  let isUnclear = Boolean(script.errors?.length) || (process.platform === 'win32' && !PLAIN_ON_WINDOWS.test(line));
  const visit = (node: SyntaxNode): void => {
    if (!UNDERSTOOD.test(node.type) || (node.type === 'Statement' && node.background)) isUnclear = true;
    if (node.type === 'Command') {
      if (node.name?.parts?.some(({ type }) => type === 'Glob')) isUnclear = true;
      commands.push(partFor(node));
    }
    forEachChild(node, visit);
  };
  visit(script);
  return isUnclear || commands.length === 0 ? [...commands, { isUnclear: true, fits: () => false }] : commands;
}

function partFor({ name, args }: Command): Part {
  const nodes = [...(name ? [name] : []), ...args];
  const words = nodes.map((word) => (word.type === 'Word' ? word.value : word.text));
  // One word must not pass for two.
  const command = words.map((word) => (/^[^\s"]+$/.test(word) ? word : JSON.stringify(word))).join(' ');
  const gist = GIST.exec(command)?.[0];
  // A pattern knows no quotes, so one for `rm -r "~"` would allow `rm -r ~`.
  const isNameable = words.every(
    (word, at) => !word.includes('*') && (word === nodes[at]?.text || !EXPANDS.test(word)),
  );
  const matches = (text: string, rule: Rule): boolean =>
    listed(rule.command).some((pattern) => {
      const spaced = pattern.trim().replace(/\s+/g, ' ');
      return wildcard(spaced).test(text) || wildcard(spaced.replace(/ \*$/, '')).test(text);
    });
  return {
    // What is said against `rm` holds for `/bin/rm`, but `./npm` is not the `npm` that was allowed.
    fits: (rule) => matches(command, rule) || (rule.action !== 'allow' && matches(command.replace(/^\S*\//, ''), rule)),
    like: gist ? { command: `${gist} *` } : isNameable ? { command } : undefined,
  };
}
