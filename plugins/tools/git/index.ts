import { definePlugin, flag, messageOf, options } from 'toolpack-runtime/plugin';
import { inCategory } from '../shared/pack.js';
import { add, branchCreate, checkout, commit } from './changing.js';
import { blame, branchList, diff, log, status } from './reading.js';
import { Repository } from './repository.js';

/** A guard against a slip, and no barrier: a shell has other ways to commit. */
const COMMITS = /(^|[;&|(\n])\s*git (commit|(merge|rebase|cherry-pick|revert) --continue)\b/;

export default definePlugin({
  manifest: {
    name: 'git-tools',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Reads and changes git repositories with the installed git',
    kind: 'tools',
    requires: { workspace: '*', processes: '*', secrets: '*' },
    configSchema: options({ carefulEdits: flag('Also keep a shell command from committing conflict markers') }),
  },
  setup(ctx, { carefulEdits }) {
    const tools = [status, diff, log, blame, branchList, add, commit, branchCreate, checkout];
    for (const definition of inCategory('version-control', tools)) ctx.add('tools', definition);
    if (!carefulEdits) return;

    ctx.tap('toolExecute', async ({ tool, arguments: { command, cwd }, context }) => {
      if (!tool.effects?.includes('shell') || typeof command !== 'string' || !COMMITS.test(command)) return undefined;
      try {
        const repository = await Repository.open(context, typeof cwd === 'string' ? cwd : undefined);
        // The command may stage first, so what counts is the files as they are.
        await repository.mustAddNoConflict('working tree');
        return undefined;
      } catch (error) {
        return { content: messageOf(error), isError: true };
      }
    });
  },
});
