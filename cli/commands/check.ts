import { definePlugin, SDKError } from 'toolpack-runtime/plugin';
import type { Layer } from '../../sdk/engine/layers.js';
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
  // The terminal shows these as they come.
  let warnings = 0;
  const counter = definePlugin({
    manifest: { name: 'warning-counter', version: '1.0.0', apiVersion: 1 },
    setup(ctx) {
      ctx.tap('log', ({ level }) => {
        if (level === 'warn' || level === 'error') warnings++;
      });
    },
  });
  let layers: readonly Layer[] = [];
  const onLayers = (read: readonly Layer[]): void => {
    layers = read;
  };
  const config = { watch: false, onProblem, onLayers, plugins: [counter] };
  const summary = await withEngine(flags, terminal, config, async (engine) => {
    const { kernel } = engine;
    for await (const problem of laterProblems(engine, layers)) onProblem(problem);
    const plugins = kernel.plugins.list().filter(({ name }) => name !== counter.manifest.name);
    return `${plugins.length} plugins and ${kernel.items('tools').size} tools`;
  }).catch(onProblem);

  for (const { code, message } of problems) terminal.say(`${code}  ${message}`, 'red');
  const count = problems.length + warnings;
  if (count > 0) terminal.say(`\n${count} ${count === 1 ? 'problem' : 'problems'}.`);
  else process.stdout.write(`No problems in ${summary}.\n`);
  return count > 0 ? EXIT.failed : EXIT.ok;
}
