import { AbortError, didYouMean, fault, messageOf, SDKError, type UserEntry } from 'toolpack-runtime/plugin';
import { toUserEntry } from '../../plugins/agents/shared/messages.js';
import type { UserPart } from '../../plugins/agents/shared/records.js';
import { localClient } from '../../sdk/agents/local.js';
import type { AgentX } from '../../sdk/agents/types.js';
import type { Engine } from '../../sdk/engine/engine.js';
import { Conversation } from '../conversation.js';
import { oneLine, type Terminal } from '../terminal.js';
import { Activity } from './activity.js';
import { answerApprovals } from './approvals.js';
import { Composer } from './composer.js';
import { ConversationCommands } from './conversation-commands.js';
import { commandNames, helpRows } from './help.js';
import { type Input, isSetupCommand, waitsForTurn } from './input.js';
import type { Choices, Sources, Steering } from './plugin.js';
import { INIT_PROMPT, skillPrompt } from './prompts.js';
import { SetupCommands } from './setup-commands.js';
import { runTyped } from './shell.js';
import type { View } from './view.js';

export interface ChatSetup {
  readonly engine: Engine;
  readonly terminal: Terminal;
  readonly choices: Choices;
  readonly sources: Sources;
  readonly steering: Steering;
  readonly resumes: boolean;
}

/** Gives the next message that was typed during the turn, if there is one. */
type TypedAhead = () => Input | undefined;

/** What a chat does, whichever view shows it. */
export class Chat {
  readonly agentx: AgentX;
  readonly activity: Activity;
  readonly setupCommands: SetupCommands;
  readonly #commands: ConversationCommands;
  readonly #composer: Composer;
  readonly #conversation: Conversation;
  readonly #giveBack: () => void;
  #stop = new AbortController();

  constructor(
    private readonly setup: ChatSetup,
    private readonly view: View,
  ) {
    const { engine, terminal, choices, sources } = setup;
    const { layout } = view;
    this.agentx = localClient(engine, {});
    this.activity = new Activity(view);
    this.setupCommands = new SetupCommands(engine, choices, sources, layout);
    this.#composer = new Composer(engine, terminal, view);
    this.#conversation = new Conversation(this.agentx, process.cwd());
    this.#commands = new ConversationCommands(this.#conversation, this.agentx.sessions, this.activity, view, terminal);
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

  async open(): Promise<void> {
    if (this.setup.resumes) await this.#commands.continue();
  }

  /** Does what the person has entered. Resolves to whether that worked. */
  async take(input: Input, typedAhead?: TypedAhead): Promise<boolean> {
    if (!waitsForTurn(input)) return this.attempt(() => this.#command(input));
    this.#stop = new AbortController();
    if (input.kind === 'shell') return this.#shell(input.command);
    let hasFailed = false;
    const stopListening = this.agentx.on('turn_response', ({ data }) => {
      hasFailed = data.status === 'failed';
    });
    const hasWorked = await this.attempt(() => this.#command(input, typedAhead)).finally(stopListening);
    if (hasFailed && input.kind === 'message') this.setup.terminal.say('/retry tries again.', 'dim');
    return hasWorked;
  }

  async commandNames(): Promise<string[]> {
    return commandNames(await this.#composer.skills());
  }

  interrupt(): Promise<boolean> {
    this.#stop.abort();
    return this.attempt(() => this.#conversation.interrupt());
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await this.attempt(() => this.#conversation.close());
    this.#giveBack();
  }

  /** Shows a failure and goes on. Resolves to whether there was none. */
  async attempt(work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if (error instanceof AbortError) {
        this.view.report(this.view.layout.paragraph('Interrupted', 'dim'));
        return false;
      }
      const code = error instanceof SDKError && error.code !== 'USAGE' ? ` (${error.code})` : '';
      this.view.report(this.view.layout.paragraph(oneLine(messageOf(error), 1000) + code, 'red'));
      return false;
    }
  }

  async #command(input: Input, typedAhead?: TypedAhead): Promise<void> {
    if (input.kind !== 'command') return this.#send(input.text, [], typedAhead);
    const [{ text, name, rest }, { view }, commands] = [input, this, this.#commands];
    if (isSetupCommand(name)) return view.print(await this.setupCommands.run(name, rest.split(/\s+/).filter(Boolean)));
    switch (name) {
      case 'help':
        return view.print(helpRows(await this.#composer.skills(), view.layout));
      case 'new':
        this.#composer.notes.length = 0;
        return commands.new();
      case 'resume':
        return commands.resume(rest, this.#stop.signal);
      case 'compact':
        return commands.compact(rest);
      case 'retry':
        return this.#steered(typedAhead, () => commands.retry());
      case 'diff':
        return commands.diff();
      case 'undo':
      case 'redo':
        return commands.restore(name);
      case 'init':
        return this.#send(text, [INIT_PROMPT], typedAhead);
    }
    const skills = await this.#composer.skills();
    const skill = skills.find((known) => known.name.toLowerCase() === name);
    if (skill) return this.#send(text, [skillPrompt(skill, rest)], typedAhead);
    const hint = didYouMean(`/${name}`, commandNames(skills)) || ' /help lists them.';
    throw fault('USAGE', `There is no command /${name}.${hint}`);
  }

  async #shell(command: string): Promise<boolean> {
    const { signal } = this.#stop;
    let hasWorked = false;
    await this.attempt(async () => {
      const ran = await runTyped(command, this.setup.engine, this.activity, this.view, signal);
      this.#composer.notes.push(ran.note);
      hasWorked = ran.hasWorked;
    });
    return hasWorked;
  }

  async #send(text: string, prompts: readonly UserPart[], typedAhead?: TypedAhead): Promise<void> {
    const files = await this.#composer.filesIn(text);
    if (this.#stop.signal.aborted) throw new AbortError();
    await this.#steered(typedAhead, () =>
      this.#conversation.send(text, [...prompts, ...files, ...this.#composer.notes.splice(0)]),
    );
  }

  /** While `turn` lasts, what is typed goes into it. */
  async #steered(typedAhead: TypedAhead | undefined, turn: () => Promise<void>): Promise<void> {
    const { steering } = this.setup;
    steering.take = async () => {
      const entries: UserEntry[] = [];
      for (let input = typedAhead?.(); input; input = typedAhead?.()) {
        const { text } = input;
        await this.attempt(async () =>
          entries.push(toUserEntry([{ type: 'text', text }, ...(await this.#composer.filesIn(text))])),
        );
      }
      return entries;
    };
    await turn().finally(() => {
      steering.take = undefined;
    });
  }
}
