import { hash } from 'node:crypto';
import type { AgentMessage, ImageRecord, TurnSummary } from '../../plugins/agents/shared/records.js';
import type { AgentX } from '../../sdk/agents/types.js';
import { oneLine } from '../terminal.js';

/** What a chat keeps in its image's `customData`. */
type Marks = {
  readonly spokenAt?: number;
  /** The process that has the conversation open. */
  readonly pid?: number;
};

/** The stored conversation of one chat. Nothing is stored until something is said. */
export class Conversation {
  readonly #containerId: string;
  #ids?: { readonly imageId: string; readonly agentId: string };
  #spokenAt?: number;
  /** Settles once the latest message is on its way, so that an interrupt cannot overtake it. */
  #posted: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly agentx: AgentX,
    private readonly folder: string,
  ) {
    this.#containerId = `chat_${hash('sha256', folder).slice(0, 32)}`;
  }

  /** Takes up the conversation of this folder in which something was said last. Gives its past, or why it cannot. */
  async resume(): Promise<{ messages: AgentMessage[]; turns: TurnSummary[] } | string> {
    const { containers, images, sessions } = this.agentx;
    const { exists } = await containers.get(this.#containerId);
    const records = exists ? (await images.list(this.#containerId)).records : [];
    const last = records.toSorted((a, b) => (marksOf(a).spokenAt ?? 0) - (marksOf(b).spokenAt ?? 0)).at(-1);
    if (!last) return 'This folder has no conversation yet';
    const { pid, spokenAt } = marksOf(last);
    if (isAnotherProcess(pid)) return `The last conversation is open in another chat (process ${pid})`;
    this.#spokenAt = spokenAt;
    const agentId = await this.#attach(last.imageId);
    await this.#mark(process.pid);
    // What the person types next must not wait behind a question of a chat that was killed.
    await sessions.interrupt(agentId);
    return { messages: await sessions.getMessages(agentId), turns: await sessions.getTurns(agentId) };
  }

  /** Resolves when the turn has ended. */
  async send(text: string): Promise<void> {
    const posted = this.#prepare(text).then((agentId) => ({ ended: this.agentx.sessions.send(agentId, text) }));
    this.#posted = posted.catch(() => {});
    await (await posted).ended;
  }

  /** Resolves to whether there was a conversation to summarise. */
  async compact(hint: string): Promise<boolean> {
    if (this.#ids) await this.agentx.sessions.compact(this.#ids.agentId, hint);
    return this.#ids !== undefined;
  }

  async interrupt(): Promise<void> {
    await this.#posted;
    if (this.#ids) await this.agentx.sessions.interrupt(this.#ids.agentId);
  }

  async close(): Promise<void> {
    await this.interrupt();
    await this.#mark(undefined);
  }

  async #prepare(text: string): Promise<string> {
    const agentId = this.#ids?.agentId ?? (await this.#create(oneLine(text, 60)));
    this.#spokenAt = Date.now();
    await this.#mark(process.pid);
    return agentId;
  }

  async #create(name: string): Promise<string> {
    const { containerId } = await this.agentx.containers.create(this.#containerId);
    const { record } = await this.agentx.images.create({ containerId, name, description: this.folder });
    return this.#attach(record.imageId);
  }

  async #attach(imageId: string): Promise<string> {
    const { agentId } = await this.agentx.agents.create({ imageId });
    this.#ids = { imageId, agentId };
    return agentId;
  }

  async #mark(pid: number | undefined): Promise<void> {
    const customData: Marks = { spokenAt: this.#spokenAt, pid };
    if (this.#ids) await this.agentx.images.update(this.#ids.imageId, { customData });
  }
}

const marksOf = ({ customData = {} }: ImageRecord): Marks => customData;

function isAnotherProcess(pid: number | undefined): boolean {
  try {
    return pid !== undefined && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}
