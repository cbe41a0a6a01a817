import { fault, type Undone } from 'toolpack-runtime/plugin';
import type { SessionNamespace } from '../../sdk/agents/types.js';
import type { Conversation } from '../conversation.js';
import { oneLine, type Terminal } from '../terminal.js';
import type { Activity } from './activity.js';
import { patchRows } from './diff.js';
import type { View } from './view.js';

const MOST_LISTED = 20;
const MOST_NAMED = 20;

/** The commands that go to another conversation, or back over this one. */
export class ConversationCommands {
  constructor(
    private readonly conversation: Conversation,
    private readonly sessions: SessionNamespace,
    private readonly activity: Activity,
    private readonly view: View,
    private readonly terminal: Terminal,
  ) {}

  async continue(): Promise<void> {
    const obstacle = await this.conversation.resumeLast();
    if (obstacle) this.terminal.say(`${obstacle}, so this is a new one.`, 'yellow');
    else await this.#showPast();
  }

  async new(): Promise<void> {
    await this.conversation.leave();
    await this.#showPast();
    this.#say('This is a new conversation. /resume goes back.');
  }

  async resume(wanted: string, signal: AbortSignal): Promise<void> {
    const { view } = this;
    const others = await this.conversation.others();
    if (others.length === 0) return this.#say('This folder has no other conversation.');
    if (!wanted) {
      const rows = others
        .slice(0, MOST_LISTED)
        .map(
          ({ name, spokenAt = 0 }, at) =>
            `${String(at + 1).padStart(3)} ${view.layout.line(`${ago(spokenAt)} · ${name}`, undefined, view.layout.width - 4)}`,
        );
      const title =
        others.length > rows.length ? `The last ${rows.length} of ${others.length} conversations` : 'Conversations';
      view.print([...view.layout.paragraph(title, 'bold'), ...rows]);
      if (!this.terminal.canAsk) return;
    }
    const question = view.layout.paragraph('Which number? Esc stays here.', 'bold');
    const number = wanted || (await this.terminal.exclusively(() => view.ask(question, signal))).trim();
    if (!number) return;
    const chosen = others[Number(number) - 1];
    if (!chosen) throw fault('USAGE', `Give a number from 1 to ${others.length}. /resume lists the conversations.`);
    await this.conversation.resume(chosen);
    this.#say(`Back in "${chosen.name}".`);
    await this.#showPast();
  }

  async compact(hint: string): Promise<void> {
    const { agentId } = this.conversation;
    if (!agentId) return this.terminal.say('There is nothing to summarise yet.', 'dim');
    await this.sessions.compact(agentId, hint);
    this.activity.contextTokens = undefined;
  }

  async retry(): Promise<void> {
    const { agentId } = this.conversation;
    if (agentId) await this.sessions.retry(agentId);
    else this.#say('There is nothing to try again yet.');
  }

  async diff(): Promise<void> {
    const { agentId } = this.conversation;
    const diff = agentId && (await this.sessions.diff(agentId));
    if (diff) this.view.print(patchRows(diff.replace(/\r?\n$/, '').split(/\r?\n/), this.view.layout));
    else this.#say('There are no changes to show.');
  }

  async restore(way: 'undo' | 'redo'): Promise<void> {
    const { agentId } = this.conversation;
    const undone = agentId === undefined ? undefined : await this.sessions[way](agentId);
    if (undone?.request === undefined) return this.#say(`There is nothing to ${way}.`);
    const request = `"${oneLine(undone.request, 60)}"`;
    const title =
      undone.restored.length > 0
        ? `${way === 'undo' ? 'Undid' : 'Redid'} ${request}`
        : `There is no file to ${way} for ${request}. Another /${way} goes one turn further.`;
    this.view.print(this.#undoneRows(title, undone));
  }

  #undoneRows(title: string, { restored, kept, limits }: Undone): string[] {
    const { layout } = this.view;
    const named = (paths: readonly string[]): string[] => [
      ...paths.slice(0, MOST_NAMED).flatMap((path) => layout.verbatim(path, undefined, '  ')),
      ...(paths.length > MOST_NAMED ? [`  and ${paths.length - MOST_NAMED} more`] : []),
    ];
    return [
      ...layout.paragraph(title, 'bold'),
      ...named(restored),
      ...(kept.length > 0 ? layout.paragraph('Left alone, because they have been changed since:', 'yellow') : []),
      ...named(kept),
      ...limits.flatMap((limit) => layout.paragraph(limit, 'yellow')),
    ];
  }

  async #showPast(): Promise<void> {
    const past = await this.conversation.past();
    this.activity.startFrom(past);
    this.view.recap(past.messages);
  }

  #say(text: string): void {
    this.view.print(this.view.layout.paragraph(text, 'dim'));
  }
}

function ago(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 60) return minutes < 1 ? 'just now' : `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 60 / 24)} days ago`;
}
