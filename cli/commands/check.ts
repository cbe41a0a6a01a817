import { fault, messageOf, SDKError } from '../../schemas/errors.js';
import type { Kernel } from '../../schemas/kernel.js';
import { didYouMean } from '../../schemas/support/suggest.js';
import { compileSchema } from '../../schemas/support/validation.js';
import { EXIT } from '../exit-codes.js';
import { type CommonFlags, withEngine } from '../runtime.js';
import type { Terminal } from '../terminal.js';

/** Loads everything that loads, and reports all that does not. It calls no model and needs no key. */
export async function check(flags: CommonFlags, terminal: Terminal): Promise<number> {
  const problems: SDKError[] = [];
  const onProblem = (problem: unknown): void => {
    if (!(problem instanceof SDKError)) throw problem;
    if (!problems.some(({ message }) => message === problem.message)) problems.push(problem);
  };
  const summary = await withEngine(flags, terminal, { watch: false, onProblem }, async ({ kernel }) => {
    for await (const problem of laterProblems(kernel)) onProblem(problem);
    return `${kernel.plugins.list().length} plugins and ${kernel.items('tools').size} tools`;
  }).catch(onProblem);

  for (const { code, message } of problems) terminal.say(`${code}  ${message}`, 'red');
  if (problems.length > 0) terminal.say(`\n${problems.length} ${problems.length === 1 ? 'problem' : 'problems'}.`);
  else process.stdout.write(`No problems in ${summary}.\n`);
  return problems.length > 0 ? EXIT.failed : EXIT.ok;
}

/** What would otherwise show only in a run. */
async function* laterProblems(kernel: Kernel): AsyncGenerator<unknown> {
  for (const lookUp of [
    () => kernel.use('modes').resolve(kernel),
    () => kernel.use('models').defaultProvider(kernel),
  ]) {
    try {
      lookUp();
    } catch (error) {
      yield error;
    }
  }
  const tools = kernel.items('tools');
  for (const { name, parameters } of tools.values()) {
    const error = await compileSchema(parameters, { fillDefaults: true }).then(() => undefined, messageOf);
    if (error) yield fault('TOOL_INVALID', `The "parameters" of "${name}" are not a valid JSON Schema: ${error}`);
  }
  for (const provider of kernel.items('providers').values()) {
    for (const problem of provider.checkTools?.([...tools.values()]) ?? [])
      yield fault('TOOL_INVALID', `${provider.name}: ${problem}`);
  }
  // A misspelt block leaves the real tool permitted.
  for (const name of kernel.items('modes').keys()) {
    const { allowedTools = [], blockedTools = [] } = kernel.use('modes').resolve(kernel, name) ?? {};
    for (const unknown of [...allowedTools, ...blockedTools].filter((tool) => !tools.has(tool))) {
      const hint = didYouMean(unknown, tools.keys());
      if (hint) yield fault('TOOL_INVALID', `The mode "${name}" names "${unknown}", but there is no such tool.${hint}`);
    }
  }
}
