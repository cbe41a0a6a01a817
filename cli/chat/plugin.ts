import { definePlugin, type Plugin, STAGE } from 'toolpack-runtime/plugin';
import type { Layer } from '../../sdk/engine/layers.js';
import { askServerQuestion } from '../server-question.js';
import type { Terminal } from '../terminal.js';

/** What the flags, `/mode` and `/model` have chosen. What is left out follows the config. */
export interface Choices {
  mode?: string | null;
  provider?: string;
  model?: string;
}

/** Where the settings come from, as they were last read. */
export interface Sources {
  /** Weakest first. */
  layers: readonly Layer[];
  /** Whether a change has failed since, in which case what was read need not be in force. */
  hasFailed: boolean;
}

export function chatPlugin(choices: Choices, sources: Sources, terminal: Terminal): Plugin {
  return definePlugin({
    manifest: {
      name: 'chat',
      version: '1.0.0',
      apiVersion: 1,
      description: 'Gives each turn the mode and the model chosen in the chat',
    },
    setup(ctx) {
      ctx.tap('runPrepare', (settings, run) => (run.parent ? undefined : { ...settings, ...choices }), {
        stage: STAGE.first,
      });
      // An agent's own questions carry no forms, so these go straight to the person.
      ctx.tap(
        'approvalAsk',
        (request) => (request.kind === 'elicitation' ? askServerQuestion(request, terminal) : undefined),
        {
          stage: STAGE.last,
        },
      );
      // Otherwise a mode that was chosen here would undo each handoff at the next turn.
      ctx.tap('event', (event, run) => {
        if (event.type === 'handoff' && !run.parent && choices.mode !== undefined) choices.mode = event.to;
      });
      ctx.tap('pluginChanged', (change) => {
        // A failure that has a name is that of one plugin's reload.
        if (change.type === 'failed' && !change.name) sources.hasFailed = true;
      });
    },
  });
}
