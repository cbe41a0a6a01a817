import { definePlugin, flag, options, STAGE, storedState } from 'toolpack-runtime/plugin';
import { overviewOf } from './overview.js';

const PROMPT = `You are a helpful coding assistant, working in the user's project. Your tools give you full access to its files, so read a file instead of asking for it. Answer general knowledge questions from what you know.
Read code before you change it, change only what the task needs, and run the tests afterwards. If a tool fails, follow its message. Do not commit, push or destroy work unless asked. Keep answers short, and say what failed or was not checked.`;

export default definePlugin({
  manifest: {
    name: 'coding-prompt',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Tells the model how to work in a project',
    configSchema: options({ listFiles: flag('Name the files nearest the top of the project', { default: true }) }),
  },
  setup(ctx, { listFiles }) {
    ctx.tap(
      'modelRequest',
      async (request, run) => {
        const canReachFiles = run.tools.some(({ category }) => category === 'filesystem' || category === 'execution');
        if (!canReachFiles || run.purpose === 'summary') return undefined;
        // Once for a session, so that the start of the prompt stays the same.
        const stored = storedState(run.session);
        if (listFiles) stored['coding-prompt'] ??= await overviewOf(run.session.workspaceRoot);
        const files = listFiles && stored['coding-prompt'];
        return {
          ...request,
          system: [PROMPT, files && `Files in the project: ${files}`, request.system].filter(Boolean).join('\n\n'),
        };
      },
      // Just after the prompt plugin, so that the user's own words come later and have the last say.
      { stage: STAGE.first + 1 },
    );
  },
});
