import { ContextOverflowError, definePlugin, InvalidRequestError, type Run, STAGE } from 'toolpack-runtime/plugin';
import type { Refusals } from './refusals.js';

/** Empty until a request of the session has been refused. */
const memoryOf = (run: Run): { refusals?: Refusals } => run.session.state('recovery', () => ({}));

export default definePlugin({
  manifest: {
    name: 'recovery',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Finds the part of a conversation that a server refuses, and sends a note in its place',
  },
  setup(ctx) {
    const answered = new WeakSet<Run>();

    // Last, so that it sees what the server will see.
    ctx.tap('modelRequest', (request, run) => memoryOf(run).refusals?.avoid(request, run), { stage: STAGE.last + 1 });

    ctx.tap('modelResponse', (_response, run) => {
      answered.add(run);
      const cause = memoryOf(run).refusals?.confirm(run);
      if (cause) ctx.log.warn(`Changed the history that the model is sent, after this refusal: ${cause}`);
    });

    ctx.tap(
      'modelError',
      async (failure, run) => {
        const { error, outputShown } = failure;
        if (!(error instanceof InvalidRequestError) || error instanceof ContextOverflowError || outputShown)
          return undefined;
        const { Refusals } = await import('./refusals.js');
        const memory = memoryOf(run);
        memory.refusals ??= new Refusals();
        return memory.refusals.recover(failure, run, answered.has(run));
      },
      { stage: STAGE.late },
    );
  },
});
