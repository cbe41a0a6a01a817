import { hash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fault } from 'toolpack-runtime/plugin';
import type { AgentMessage, ImageRecord, TurnSummary, UserPart } from '../plugins/agents/shared/records.js';
import type { AgentX } from '../sdk/agents/types.js';
import { oneLine } from './terminal.js';

/** What the command keeps in an image's `customData`. */
type Marks = {
  readonly spokenAt?: number;
  /** The process that has the conversation open. */
  readonly pid?: number;
};

export interface Listed extends Marks, Pick<ImageRecord, 'imageId' | 'name'> {}

export interface Past {
  readonly messages: readonly AgentMessage[];
  readonly turns: readonly TurnSummary[];
}

export const conversationsFile = (): string => join(homedir(), '.toolpack', 'chat', 'conversations.db');

/** The stored conversation of a chat or a run. Nothing is stored until something is said. */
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

  get agentId(): string | undefined {
    return this.#ids?.agentId;
  }

  /** The other conversations of this folder, from the one in which something was said last. */
  async others(): Promise<Listed[]> {
    const { containers, images } = this.agentx;
    const { exists } = await containers.get(this.#containerId);
    const records = exists ? (await images.list(this.#containerId)).records : [];
    return records
      .map(({ imageId, name, customData }): Listed => ({ ...customData, imageId, name }))
      .filter(({ imageId }) => imageId !== this.#ids?.imageId)
      .sort((a, b) => (a.spokenAt ?? 0) - (b.spokenAt ?? 0))
      .reverse();
  }

  /** Takes up the first of `others`. Resolves to why it cannot, if so. */
  async resumeLast(): Promise<string | undefined> {
    const [last] = await this.others();
    if (!last) return 'This folder has no conversation yet';
    if (isAnotherProcess(last.pid)) return `The last conversation is open in another chat (process ${last.pid})`;
    await this.resume(last);
    return undefined;
  }

  async resume({ imageId, pid, spokenAt }: Listed): Promise<void> {
    if (isAnotherProcess(pid)) throw fault('USAGE', `That conversation is open in another chat (process ${pid}).`);
    await this.leave();
    this.#spokenAt = spokenAt;
    const agentId = await this.#attach(imageId);
    await this.#mark(process.pid);
    // What the person types next must not wait behind a question of a chat that was killed.
    await this.agentx.sessions.interrupt(agentId);
  }

  async past(): Promise<Past> {
    const { agentId, agentx } = this;
    if (!agentId) return { messages: [], turns: [] };
    return { messages: await agentx.sessions.getMessages(agentId), turns: await agentx.sessions.getTurns(agentId) };
  }

  /** Resolves when the turn has ended. */
  async send(text: string, attachments: readonly UserPart[] = []): Promise<void> {
    const content = [{ type: 'text', text }, ...attachments];
    const posted = this.#prepare(text).then((agentId) => ({ ended: this.agentx.sessions.send(agentId, content) }));
    this.#posted = posted.catch(() => {});
    await (await posted).ended;
  }

  async interrupt(): Promise<void> {
    await this.#posted;
    if (this.#ids) await this.agentx.sessions.interrupt(this.#ids.agentId);
  }

  async close(): Promise<void> {
    await this.interrupt();
    await this.#mark(undefined);
  }

  /** Closes it, and ends what its tools have started. The next message begins another. */
  async leave(): Promise<void> {
    await this.close();
    if (this.#ids) await this.agentx.agents.destroy(this.#ids.agentId);
    this.#ids = undefined;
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

function isAnotherProcess(pid: number | undefined): boolean {
  try {
    return pid !== undefined && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}
