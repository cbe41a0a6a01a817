import type { ModelRequest, Run } from 'toolpack-runtime/plugin';
import { definePlugin, integer, list, oncePer, options, STAGE, text } from 'toolpack-runtime/plugin';
import { SHORTENING } from '../shared/stages.js';
import { withOldCleared } from './clearing.js';
import { cutMiddle, KeptResults } from './kept.js';
import { createReadTool } from './read-tool.js';

export default definePlugin({
  manifest: {
    name: 'results',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Puts notes in place of long and old tool results, and lets the model read them on',
    configSchema: options({
      commandChars: integer(
        'Where the result of a tool with the shell effect is cut. Others are cut at tools.resultMaxChars',
        { minimum: 500, default: 8000 },
      ),
      keptChars: integer('How much of its cut results a session keeps. The oldest go first', {
        minimum: 0,
        default: 8_000_000,
      }),
      neverClear: list('The tools whose results stay, however old', text(''), { default: ['skill.read'] }),
    }),
  },
  setup(ctx, { commandChars, keptChars, neverClear }) {
    const keptIn = ({ session }: Run): KeptResults => session.state('results', () => new KeptResults(keptChars));
    const read = createReadTool(keptIn);
    const canRead = ({ tools }: Run): boolean => tools.some(({ name }) => name === read.name);
    ctx.add('tools', read);
    // A run that has no other tool stays one without tools.
    ctx.tap(
      'toolsPermit',
      (tools, { settings }) =>
        tools.every(({ name }) => name === read.name) && !settings.runTools?.length && !settings.callerTools?.length
          ? []
          : undefined,
      { stage: STAGE.last },
    );

    // A run without entries is a direct call by a program, which cannot read on in a cut result.
    ctx.tap('runPrepare', (settings, run) => ({ ...settings, keepsWholeResults: run.entries.length > 0 }));

    /** By running call, the length at which its result is cut. */
    const limitsOf = oncePer((_run: Run) => new Map<string, number>());
    ctx.tap(
      'toolExecute',
      ({ id, parentId, tool, context: { maxChars } }, run) => {
        if (!run.settings.keepsWholeResults || parentId) return;
        limitsOf(run).set(id, tool.effects?.includes('shell') ? Math.min(commandChars, maxChars) : maxChars);
      },
      { stage: Number.MIN_SAFE_INTEGER },
    );
    // After the taps that redact, so that nothing is kept which the model may not see.
    ctx.tap(
      'toolResult',
      (result, run) => {
        const { id, content } = result;
        const limit = limitsOf(run).get(id);
        limitsOf(run).delete(id);
        if (limit === undefined || typeof content !== 'string' || content.length <= limit) return undefined;
        const isKept = canRead(run) && content.length <= keptChars;
        const shown = cutMiddle(content, limit, isKept ? id : undefined);
        if (isKept) keptIn(run).add(shown, content);
        return { ...result, content: shown };
      },
      { stage: Number.MAX_SAFE_INTEGER },
    );

    const clear = (request: ModelRequest, run: Run): ModelRequest | undefined =>
      canRead(run) ? { ...request, entries: withOldCleared(request.entries, neverClear) } : undefined;
    ctx.tap('modelRequest', clear, { stage: SHORTENING.clear });
    ctx.tap('modelRequest', clear, { stage: SHORTENING.clearAgain });
  },
});
