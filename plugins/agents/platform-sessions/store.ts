import type { Entry } from 'toolpack-runtime/plugin';
import { notFound, superseded } from '../shared/errors.js';
import type { MemoryFeed } from '../shared/memory-feed.js';
import { toEntry, toUserEntry } from '../shared/messages.js';
import type { AgentXPlatform } from '../shared/platform.js';
import type { AgentMessage, ImageRecord } from '../shared/records.js';
import type { Batch, ImageFilter, SessionRecord, SessionStore, StoredImage } from '../shared/store.js';
import { Topics } from '../shared/topics.js';

/** With its last summary, which is no message. */
type Image = StoredImage & { readonly summary?: SessionRecord };
type SavedImage = ImageRecord & { readonly metadata?: Omit<Image, 'record'> };
/** With the entry that it shows, which holds what only its model understands. */
type SavedMessage = AgentMessage & { readonly entry?: Entry };

interface Log {
  readonly records: SessionRecord[];
  writer: number;
}

/** A store over a platform's repositories. They keep messages, so the rest of a log lasts only as long as the process. */
export class PlatformStore implements SessionStore {
  readonly #containers = new Set<string>();
  readonly #images = new Map<string, Image>();
  readonly #logs = new Map<string, Promise<Log>>();
  readonly #watchers = new Topics<() => void>();

  constructor(
    private readonly platform: AgentXPlatform,
    readonly feed: MemoryFeed,
  ) {}

  async load(): Promise<this> {
    const { containerRepository, imageRepository } = this.platform;
    for (const { containerId } of await containerRepository.findAllContainers()) this.#containers.add(containerId);
    const saved: readonly SavedImage[] = await imageRepository.findAllImages();
    for (const { metadata, ...record } of saved.toSorted((a, b) => a.createdAt - b.createdAt))
      this.#images.set(record.imageId, { ...metadata, record });
    return this;
  }

  async addContainer(containerId: string): Promise<void> {
    if (this.#containers.has(containerId)) return;
    await this.platform.containerRepository.saveContainer({
      containerId,
      createdAt: Date.now(),
      updatedAt: Date.now(),
    });
    this.#containers.add(containerId);
  }

  async containers(among?: readonly string[]): Promise<string[]> {
    return [...this.#containers].filter((id) => among?.includes(id) ?? true);
  }

  async addImage(image: StoredImage): Promise<void> {
    const { imageId, containerId, sessionId, createdAt, updatedAt } = image.record;
    if (this.#images.has(imageId)) return;
    await this.addContainer(containerId);
    await this.#save(image);
    await this.platform.sessionRepository.saveSession({ sessionId, imageId, containerId, createdAt, updatedAt });
  }

  async images({ imageId, sessionId, agentId, containerIds }: ImageFilter): Promise<Image[]> {
    return [...this.#images.values()].filter(
      ({ record, agent }) =>
        (imageId ?? record.imageId) === record.imageId &&
        (sessionId ?? record.sessionId) === record.sessionId &&
        (agentId ?? agent?.agentId) === agent?.agentId &&
        (containerIds?.includes(record.containerId) ?? true),
    );
  }

  async updateImage(imageId: string, change: (image: StoredImage) => StoredImage): Promise<StoredImage | undefined> {
    const old = this.#images.get(imageId);
    return old && this.#save(change(old));
  }

  async deleteImage(imageId: string): Promise<void> {
    const sessionId = this.#images.get(imageId)?.record.sessionId;
    if (sessionId === undefined) return;
    await this.platform.sessionRepository.deleteSession(sessionId);
    await this.platform.imageRepository.deleteImage(imageId);
    this.#images.delete(imageId);
    this.#logs.delete(sessionId);
    this.feed.forget(sessionId);
  }

  async read(sessionId: string, count: number): Promise<SessionRecord[]> {
    return (await this.#log(sessionId)).records.slice(count);
  }

  async claim(sessionId: string): Promise<number> {
    if ((await this.images({ sessionId })).length === 0) throw notFound('session', sessionId);
    return ++(await this.#log(sessionId)).writer;
  }

  async write(sessionId: string, { records = [], events = [] }: Batch, writer?: number): Promise<void> {
    const log = await this.#log(sessionId);
    if ((writer ?? log.writer) !== log.writer) throw superseded();
    for (const { category, data } of events) {
      if (category !== 'message') continue;
      const message = data as AgentMessage;
      const source = records.find((record) => record.type === 'entry' && record.id === message.id);
      const saved: SavedMessage =
        source?.type === 'entry' && message.role === 'assistant' ? { ...message, entry: source.entry } : message;
      await this.platform.sessionRepository.addMessage(sessionId, saved);
    }
    const summary = records.findLast(({ type }) => type === 'summary');
    for (const image of summary ? await this.images({ sessionId }) : []) await this.#save({ ...image, summary });
    log.records.push(...records);
    this.feed.publish(sessionId, events);
    for (const event of events) this.platform.eventBus?.emit(event);
    if (records.length > 0 && writer === undefined) for (const wake of this.#watchers.of(sessionId)) wake();
  }

  watch(sessionId: string, listener: () => void): () => void {
    return this.#watchers.add(sessionId, listener);
  }

  /** Without its bookmark, since the log that is made from the messages has other positions. */
  async #save({ bookmark: _, ...image }: Image): Promise<StoredImage> {
    const { record, ...metadata } = image;
    const saved: SavedImage = { ...record, metadata };
    this.#images.set(record.imageId, image);
    await this.platform.imageRepository.saveImage(saved);
    return image;
  }

  #log(sessionId: string): Promise<Log> {
    const load = async (): Promise<Log> => {
      const messages = await this.platform.sessionRepository.getMessages(sessionId);
      const [image] = await this.images({ sessionId });
      return { records: toRecords(messages).concat(image?.summary ?? []), writer: 0 };
    };
    const log = this.#logs.get(sessionId) ?? load();
    this.#logs.set(sessionId, log);
    log.catch(() => this.#logs.delete(sessionId));
    return log;
  }
}

/** Each user message begins a turn, and ends the one before. */
function toRecords(messages: readonly SavedMessage[]): SessionRecord[] {
  const records: SessionRecord[] = [];
  let turn = { turnId: '', at: 0 };
  for (const message of messages) {
    const { id, timestamp: at } = message;
    if (message.role === 'user') {
      records.push({ ...turn, type: 'ended', status: 'completed' });
      turn = { turnId: id, at };
      records.push(
        { ...turn, type: 'queued', entry: toUserEntry(message.content), context: {} },
        { ...turn, type: 'started' },
      );
    } else if (message.role === 'error') {
      const error = { name: 'SDKError', code: message.errorCode, message: message.content };
      records.push({ ...turn, at, type: 'ended', status: 'failed', error });
    } else {
      const { usage, duration } = message as Partial<Extract<AgentMessage, { role: 'assistant' }>>;
      records.push({ ...turn, at, type: 'entry', id, entry: message.entry ?? toEntry(message), usage, duration });
    }
  }
  return [...records, { ...turn, type: 'ended', status: 'completed' }];
}
