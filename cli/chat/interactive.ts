import { onAbort } from 'toolpack-runtime/plugin';
import type { AgentMessage } from '../../plugins/agents/shared/records.js';
import { EXIT } from '../exit-codes.js';
import { Chat, type ChatSetup } from './chat.js';
import { Completion } from './completion.js';
import { Editor } from './editor.js';
import { progressRows, SPINNER_MS, statusRow } from './footer.js';
import type { History } from './history.js';
import { type Input, parseInput, waitsForTurn } from './input.js';
import { type Keystroke, readKeys } from './keyboard.js';
import { Layout } from './layout.js';
import { MarkdownStream } from './markdown-stream.js';
import { messageRows, recap } from './recap.js';
import { type Frame, Screen } from './screen.js';
import { shortPath } from './setup-commands.js';
import type { View } from './view.js';

interface Question {
  readonly rows: readonly string[];
  /** Its own, and answered with Enter, so that a message which is being typed can approve nothing. */
  readonly editor: Editor;
  answer(text: string): void;
}

/** A chat that has the terminal to itself. */
export class InteractiveChat implements View {
  readonly layout = new Layout(process.stdout.hasColors(), () => process.stdout.columns || 80);
  readonly #screen = new Screen(process.stdout, () => this.#frame());
  readonly #chat: Chat;
  readonly #editor: Editor;
  readonly #left = new AbortController();
  readonly #completion: Completion;
  /** What was typed during the turn. Messages at its front wait for the model's next request, and the rest for the turn's end. */
  readonly #queue: Input[] = [];
  #turn?: { readonly began: number; isStopping: boolean };
  #reply?: MarkdownStream;
  #question?: Question;
  #choices: { label: string; contextWindow?: number } = { label: '' };
  #isReady = false;
  #isAboutToLeave = false;
  #releaseKeys = (): void => {};

  constructor(
    private readonly setup: ChatSetup,
    private readonly history: History,
  ) {
    this.#chat = new Chat(setup, this);
    this.#editor = new Editor(history.entries);
    this.#completion = new Completion(this.#editor, () => this.#chat.commandNames());
  }

  async run(): Promise<number> {
    const { layout } = this;
    const { signal } = this.setup.terminal;
    this.#chat.agentx.onAny(this.#screen.refresh);
    process.stdin.once('end', () => this.#left.abort());
    this.#takeTerminal();
    try {
      this.print([
        `${layout.paint('bold', 'toolpack')} ${layout.line(shortPath(process.cwd()), 'dim', layout.width - 9)}`,
        ...layout.paragraph('/help lists the commands and keys.', 'dim'),
      ]);
      this.#describeChoices();
      await this.#chat.open();
      this.#isReady = true;
      void this.#sendQueued();
      await new Promise<void>((left) => onAbort(AbortSignal.any([signal, this.#left.signal]), left));
    } finally {
      this.#queue.length = 0;
      // The keyboard first, so that Ctrl+C can end a turn that will not stop.
      this.#releaseKeys();
      await this.#chat.close().finally(() => this.#screen.close());
      await this.history.saved();
    }
    signal.throwIfAborted();
    return EXIT.ok;
  }

  recap(messages: readonly AgentMessage[]): void {
    recap(messages, this);
  }

  stream(text: string): void {
    this.#reply ??= new MarkdownStream(this.layout);
    this.#screen.print(this.#reply.add(text), this.#reply);
  }

  endReply(): void {
    this.#screen.print(this.#reply?.end() ?? [], this.#reply);
    this.#reply = undefined;
  }

  print(rows: readonly string[]): void {
    this.#screen.print(rows);
  }

  report(rows: readonly string[], group?: string): void {
    this.#screen.print(rows, group);
    // A reload may have changed the default model or mode.
    if (group === 'notices') this.#describeChoices();
  }

  ask(rows: readonly string[], signal: AbortSignal): Promise<string> {
    const done = new AbortController();
    return new Promise((resolve) => {
      const answer = (text: string): void => {
        // At once, because keys that came in the same read belong to the next message.
        if (!done.signal.aborted) this.#question = undefined;
        done.abort();
        this.#screen.refresh();
        resolve(text);
      };
      this.#question = { rows, editor: new Editor(), answer };
      onAbort(
        done.signal,
        onAbort(signal, () => answer('')),
      );
      this.#screen.refresh();
    });
  }

  #takeTerminal(): void {
    this.#releaseKeys = readKeys((key) => {
      this.#press(key);
      this.#screen.refresh();
    });
    this.#screen.open();
  }

  #press(key: Keystroke): void {
    const { chord } = key;
    const question = this.#question;
    const editor = question?.editor ?? this.#editor;
    const wasAboutToLeave = this.#isAboutToLeave;
    const cancels = chord === 'escape' || chord === 'ctrl+c';
    this.#isAboutToLeave = false;
    if (chord !== 'tab' && this.#completion.close() && chord === 'escape') return;

    if (cancels && (this.#turn || question)) this.#interrupt();
    else if (chord === 'ctrl+c' && editor.text) editor.take();
    else if (chord === 'ctrl+c' && !wasAboutToLeave) this.#isAboutToLeave = true;
    else if ((chord === 'ctrl+c' || chord === 'ctrl+d') && !editor.text) this.#left.abort();
    else if (chord === 'ctrl+s') void this.#chat.take(parseInput('/config'));
    else if (chord === 'ctrl+l') this.#screen.clear();
    else if (chord === 'ctrl+z' && process.platform !== 'win32') this.#suspend();
    else if (chord === 'tab' && !question && this.#completion.applies)
      void this.#chat.attempt(() => this.#completion.next()).then(this.#screen.refresh);
    else if (chord !== 'return') editor.press(key);
    else if (editor.text.trim() && question) question.answer(editor.text);
    else if (editor.text.trim()) this.#submit(editor.take().trimEnd());
  }

  #submit(text: string): void {
    void this.#chat.attempt(() => this.history.add(text));
    const input = parseInput(text);
    if (input.name === 'exit') this.#left.abort();
    else if (waitsForTurn(input)) {
      this.#queue.push(input);
      void this.#sendQueued();
    } else void this.#chat.take(this.#echo(input)).then(() => this.#describeChoices());
  }

  async #sendQueued(): Promise<void> {
    const input = this.#isReady && !this.#turn && this.#queue.shift();
    if (!input) return;
    this.#turn = { began: performance.now(), isStopping: false };
    const spinning = setInterval(() => this.#question || this.#screen.refresh(), SPINNER_MS);
    if (!(await this.#chat.take(this.#echo(input), () => this.#nextSteering()))) this.#takeBackQueue();
    clearInterval(spinning);
    this.#turn = undefined;
    this.#screen.refresh();
    void this.#sendQueued();
  }

  #nextSteering(): Input | undefined {
    const input = this.#queue[0]?.kind === 'message' && !this.#turn?.isStopping ? this.#queue.shift() : undefined;
    return input && this.#echo(input);
  }

  #echo(input: Input): Input {
    this.#screen.print(messageRows(input.text, this.layout));
    this.#screen.continueWith('attachments');
    return input;
  }

  #interrupt(): void {
    const question = this.#question;
    this.#takeBackQueue();
    if (this.#turn) this.#turn.isStopping = true;
    // In this order, or the model would hear a refusal and go on.
    void this.#chat.interrupt().then(() => question?.answer(''));
  }

  /** What was typed ahead took for granted that the turn would go well. */
  #takeBackQueue(): void {
    if (this.#queue.length > 0)
      this.#editor.text = [...this.#queue.splice(0).map(({ text }) => text), this.#editor.text]
        .filter(Boolean)
        .join('\n');
  }

  #suspend(): void {
    this.#screen.close();
    this.#releaseKeys();
    // To the whole job, as the terminal would send it. It returns when the shell brings the job back.
    process.kill(0, 'SIGTSTP');
    this.#takeTerminal();
  }

  #describeChoices(): void {
    // A provider or a mode that is gone is reported by the next turn.
    const described = this.#chat.setupCommands.describeChoices().catch(() => ({ label: '' }));
    void described.then((choices) => {
      this.#choices = choices;
      this.#screen.refresh();
    });
  }

  #frame(): Frame {
    const { layout } = this;
    const [turn, question, { activity }] = [this.#turn, this.#question, this.#chat];
    const rule = layout.paint('dim', '─'.repeat(layout.width));
    const progress = turn ? progressRows(activity, performance.now() - turn.began, turn.isStopping, layout) : [];
    const above = [
      ...this.#screen.spaced(this.#reply?.preview() ?? [], this.#reply),
      ...(question ? ['', ...question.rows] : progress),
      ...this.#queue.map(({ text }) => layout.line(`Next: ${text}`, 'dim')),
    ];
    above.push(...(above.length > 0 ? [rule] : ['', rule]));
    const { rows, cursor } = (question?.editor ?? this.#editor).render(
      layout,
      layout.paint('cyan', question ? '? ' : '› '),
    );
    const hint = question ? 'Type your answer, then Enter' : this.#isAboutToLeave && 'Ctrl+C again leaves';
    const { label, contextWindow } = this.#choices;
    const status = hint ? layout.line(hint, 'dim') : statusRow(label, activity, contextWindow, layout);
    const offers = question ? [] : this.#completion.rows(layout);
    return {
      rows: [...above, ...rows, rule, ...(offers.length > 0 ? offers : [status])],
      cursor: { ...cursor, row: above.length + cursor.row },
    };
  }
}
