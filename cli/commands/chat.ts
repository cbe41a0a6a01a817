import { dirname, join } from 'node:path';
import { AGENT_DEFAULTS } from '../../sdk/agents/runtime.js';
import type { ChatSetup } from '../chat/chat.js';
import { History } from '../chat/history.js';
import { InteractiveChat } from '../chat/interactive.js';
import { PlainChat } from '../chat/plain.js';
import { type Choices, chatPlugin, type Sources, type Steering } from '../chat/plugin.js';
import { conversationsFile } from '../conversation.js';
import { requireProvider } from '../provider.js';
import { CODING_DEFAULTS, type CommonFlags, withEngine } from '../runtime.js';
import type { Terminal } from '../terminal.js';

export interface ChatFlags extends CommonFlags {
  readonly continue?: boolean;
  readonly provider?: string;
  readonly model?: string;
  readonly mode?: string;
  readonly maxRounds?: number;
}

export function chat(flags: ChatFlags, terminal: Terminal): Promise<number> {
  const { provider, model, mode, maxRounds } = flags;
  const choices: Choices = { mode, ...(maxRounds !== undefined && { maxToolRounds: maxRounds }) };
  const steering: Steering = {};
  // Not a default: a project's dataPath is for its own agents, and may lie in its repository.
  const dataPath = conversationsFile();
  const sources: Sources = { layers: [], hasFailed: false };
  const onLayers = (layers: Sources['layers']): void => void Object.assign(sources, { layers, hasFailed: false });
  const own = [chatPlugin(choices, sources, steering, terminal)];
  const config = { defaults: [AGENT_DEFAULTS, CODING_DEFAULTS], dataPath, provider, model, watch: true, own, onLayers };

  return withEngine(flags, terminal, config, async (engine) => {
    await requireProvider(engine);
    engine.kernel.use('modes').resolve(engine.kernel, mode);
    const setup: ChatSetup = { engine, terminal, choices, sources, steering, resumes: Boolean(flags.continue) };
    const hasScreen = terminal.canAsk && process.stdout.isTTY && process.env.TERM !== 'dumb';
    if (!hasScreen) return new PlainChat(setup).run();
    return new InteractiveChat(setup, await History.open(join(dirname(dataPath), 'history'))).run();
  });
}
