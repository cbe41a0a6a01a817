import { SDKError } from '../../schemas/errors.js';
import { EXIT } from '../exit-codes.js';
import { laterProblems } from '../later-problems.js';
import { type CommonFlags, withEngine } from '../runtime.js';
import type { Terminal } from '../terminal.js';

/** Loads everything that loads, and reports all that does not. It calls no model and needs no key. */
export async function check(flags: CommonFlags, terminal: Terminal): Promise<number> {
  const problems: SDKError[] = [];
  const onProblem = (problem: unknown): void => {
    if (!(problem instanceof SDKError)) throw problem;
    if (!problems.some(({ message }) => message === problem.message)) problems.push(problem);
  };
  const summary = await withEngine(flags, terminal, { watch: false, onProblem }, async (engine) => {
    const { kernel } = engine;
    for await (const problem of laterProblems(engine)) onProblem(problem);
    return `${kernel.plugins.list().length} plugins and ${kernel.items('tools').size} tools`;
  }).catch(onProblem);

  for (const { code, message } of problems) terminal.say(`${code}  ${message}`, 'red');
  if (problems.length > 0) terminal.say(`\n${problems.length} ${problems.length === 1 ? 'problem' : 'problems'}.`);
  else process.stdout.write(`No problems in ${summary}.\n`);
  return problems.length > 0 ? EXIT.failed : EXIT.ok;
}
