import { copy, messageOf, type Session, storedState } from 'toolpack-runtime/plugin';
import type { StoredImage } from '../shared/store.js';
import type { LogWriter } from './log-writer.js';
import type { AgentServices } from './services.js';
import type { CachedSession } from './session-cache.js';

/** Updates what an image holds beside its log. All of that only spares work, so a failure does not fail the turn. */
export class ImageKeeper {
  constructor(
    private readonly services: AgentServices,
    private readonly cached: CachedSession,
    private readonly writer: LogWriter,
  ) {}

  /** Lets a list show the agent's activity without reading every log. */
  noteActivity(): Promise<void> {
    return this.#update();
  }

  /** Leaves the next process what it needs to go on quickly, and with the same request. */
  async keep(session: Session): Promise<void> {
    try {
      await this.writer.flush();
      await this.#update({ bookmark: (await this.cached.read()).bookmark, state: copy(storedState(session)) });
    } catch (error) {
      this.services.log.warn(messageOf(error));
    }
  }

  async #update(fields?: Partial<StoredImage>): Promise<void> {
    const { agent, conversation } = this.writer;
    await this.services.store
      .updateImage(agent.imageId, (old) => {
        const waitsUntil = conversation.approvals.at(-1)?.expiresAt;
        return { ...old, ...fields, activity: { at: Date.now(), waitsUntil } };
      })
      .catch((error: unknown) => this.services.log.warn(messageOf(error)));
  }
}
