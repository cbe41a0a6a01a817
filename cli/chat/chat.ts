import { messageOf, SDKError } from 'toolpack-runtime/plugin';
import type { AgentMessage } from '../../plugins/agents/shared/records.js';
import { totalUsage } from '../../plugins/agents/shared/totals.js';
import { localClient } from '../../sdk/agents/local.js';
import type { AgentX } from '../../sdk/agents/types.js';
import type { Engine } from '../../sdk/engine/engine.js';
import { oneLine, type Terminal } from '../terminal.js';
import { Activity } from './activity.js';
import { answerApprovals } from './approvals.js';
import { Commands, hintIn } from './commands.js';
import { Conversation } from './conversation.js';
import type { Choices, Sources } from './plugin.js';
import type { View } from './view.js';

export interface ChatSetup {
  readonly engine: Engine;
  readonly terminal: Terminal;
  readonly choices: Choices;
  readonly sources: Sources;
  readonly resumes: boolean;
}

/** What a chat does, whichever view shows it. */
export class Chat {
  readonly agentx: AgentX;
  readonly activity: Activity;
  readonly commands: Commands;
  readonly #conversation: Conversation;
  readonly #giveBack: () => void;

  constructor(
    private readonly setup: ChatSetup,
    private readonly view: View,
  ) {
    const { engine, terminal, choices, sources } = setup;
    const { layout } = view;
    this.agentx = localClient(engine, {});
    this.activity = new Activity(view);
    this.commands = new Commands(engine, choices, sources, layout);
    this.#conversation = new Conversation(this.agentx, process.cwd());
    this.agentx.onAny((event) => this.activity.hear(event));
    answerApprovals(this.agentx, view, terminal);
    this.#giveBack = terminal.lendTo({
      say: (text, style) => view.report(layout.paragraph(oneLine(text, 1000), style), 'notices'),
      ask(question, signal) {
        const lines = question.split('\n');
        const last = lines.pop() ?? '';
        view.report(
          lines.flatMap((line) => layout.paragraph(line.trim(), undefined, line.startsWith(' ') ? '  ' : '')),
        );
        return view.ask(layout.paragraph(last, ['bold', 'yellow']), signal);
      },
    });
  }

  /** Resolves to the messages so far. */
  async open(): Promise<AgentMessage[]> {
    if (!this.setup.resumes) return [];
    const found = await this.#conversation.resume();
    if (typeof found === 'string') {
      this.setup.terminal.say(`${found}, so this is a new one.`, 'yellow');
      return [];
    }
    this.activity.spent = totalUsage(found.messages, found.turns);
    return found.messages;
  }

  send(text: string): Promise<boolean> {
    const hint = hintIn(text);
    return this.attempt(async () => {
      if (hint === undefined) return this.#conversation.send(text);
      if (!(await this.#conversation.compact(hint)))
        this.setup.terminal.say('There is nothing to summarise yet.', 'dim');
    });
  }

  command(name: string, words: readonly string[] = []): Promise<boolean> {
    return this.attempt(async () => this.view.print(await this.commands.run(name, words)));
  }

  interrupt(): Promise<boolean> {
    return this.attempt(() => this.#conversation.interrupt());
  }

  async close(): Promise<void> {
    await this.attempt(() => this.#conversation.close());
    this.#giveBack();
  }

  /** Shows a failure and goes on. Resolves to whether there was none. */
  async attempt(work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      const code = error instanceof SDKError && error.code !== 'USAGE' ? ` (${error.code})` : '';
      this.view.report(this.view.layout.paragraph(oneLine(messageOf(error), 1000) + code, 'red'));
      return false;
    }
  }
}
