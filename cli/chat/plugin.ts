import { definePlugin, lineageOf, type Plugin, type Run, STAGE, type UserEntry } from 'toolpack-runtime/plugin';
import type { Layer } from '../../sdk/engine/layers.js';
import { askServerQuestion } from '../server-question.js';
import type { Terminal } from '../terminal.js';
import { isTyped } from './shell.js';

/** What the flags, `/mode` and `/model` have chosen. What is left out follows the config. */
export interface Choices {
  mode?: string | null;
  provider?: string;
  model?: string;
  maxToolRounds?: number;
}

export interface Steering {
  /** Set during a turn that can be steered. Gives what has been typed since it was last called. */
  take?: () => Promise<UserEntry[]>;
}

/** Where the settings come from, as they were last read. */
export interface Sources {
  /** Weakest first. */
  layers: readonly Layer[];
  /** Whether a change has failed since, in which case what was read need not be in force. */
  hasFailed: boolean;
}

export function chatPlugin(choices: Choices, sources: Sources, steering: Steering, terminal: Terminal): Plugin {
  return definePlugin({
    manifest: {
      name: 'chat',
      version: '1.0.0',
      apiVersion: 1,
      description: 'Gives each turn what is chosen and typed in the chat',
    },
    setup(ctx) {
      ctx.tap('runPrepare', (settings, run) => (run.parent || isTyped(run) ? undefined : { ...settings, ...choices }), {
        stage: STAGE.first,
      });
      // At the last moment, so that an interrupt can still give back what no model has read. `sessions.steer` stores it at once.
      ctx.tap(
        'history',
        async (_entries, run) => {
          const typed = (talksToPerson(run) && (await steering.take?.())) || [];
          for (const entry of typed) await run.commit(entry);
          return typed.length > 0 ? run.entries : undefined;
        },
        { stage: Number.MIN_SAFE_INTEGER },
      );
      // In a pipe, a line may come from anywhere.
      ctx.tap('approvalAsk', ({ kind }, run) => (kind === 'tool' && isTyped(run) && terminal.canAsk) || undefined);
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

/** The turn's own run, or a step of its plan. */
function talksToPerson(run: Run): boolean {
  const lineage = lineageOf(run);
  return (
    lineage.at(-1)?.settings.agent !== undefined &&
    lineage.every(({ purpose }) => purpose === 'request' || purpose === 'step')
  );
}
