import type {
  AssistantEntry,
  Entry,
  ImagePart,
  ModelRequest,
  ProviderCall,
  TextPart,
  ToolEntry,
  ToolSpec,
} from 'toolpack-runtime/plugin';
import { callsOf, messageOf, oncePer } from 'toolpack-runtime/plugin';
import { type Image, loadImage } from './images.js';
import { separated, toJson } from './json.js';
import { ToolNames } from './names.js';
import { portableSchema } from './tool-schema.js';

/** A message or a part of one, as JSON, with the role that it is sent under. */
export interface Piece {
  readonly role: string;
  readonly json: Buffer;
}

export interface ToolReturn extends Omit<ToolEntry, 'images'> {
  readonly images: readonly Image[];
}

/**
 * How one API spells a conversation. What it is given is ready to send: tools have their wire names, images are
 * loaded, nothing is blank, and reasoning and opaque data are there only for the model that made them.
 */
export interface Format {
  /** The server downloads image URLs itself. */
  readonly takesImageUrls?: boolean;
  tool(tool: ToolSpec): object;
  /** Without this, a system entry within the conversation is sent as the user's. */
  system?(text: string): Piece[];
  user(parts: readonly (TextPart | Image)[]): Piece[];
  assistant(parts: AssistantEntry['content'], model: string): Piece[];
  result(result: ToolReturn, model: string): Piece[];
}

export interface Encoded {
  readonly history: Piece[];
  /** The contents of the array of tools. Absent when there are none. */
  readonly tools?: Buffer[];
  readonly names: ToolNames;
}

interface Target {
  readonly request: ModelRequest;
  readonly call: ProviderCall;
  readonly names: ToolNames;
  readonly isBlind: boolean;
  readonly lastReply?: Entry;
}

const BLIND = '[An image was left out, because this model cannot see images.]';

export function piece(role: string, value: object): Piece {
  return { role, json: toJson(value) };
}

/** Translates each entry and each tool once, which also keeps the start of a request the same from round to round. */
export class Encoder {
  readonly #entries = new WeakMap<Entry, { readonly key: string; readonly pieces: Piece[] }>();
  readonly #tools = new WeakMap<ToolSpec, { readonly name: string; readonly json: Buffer }>();
  #lastList?: Omit<Encoded, 'history'> & { readonly list: readonly ToolSpec[] };
  readonly #schemaOf = oncePer(portableSchema);

  constructor(private readonly format: Format) {}

  async encode(request: ModelRequest, call: ProviderCall, isBlind: boolean = false): Promise<Encoded> {
    const { names, tools } = this.#toolList(request.tools);
    const key = request.model + names.spelling;
    const history: Piece[] = [];
    let lastReply: Entry | undefined;
    for (const entry of request.entries) {
      if (entry.role === 'assistant') lastReply = entry;
      let known = this.#entries.get(entry);
      if (known?.key !== key) {
        known = { key, pieces: await this.#entry(entry, { request, call, names, isBlind, lastReply }) };
        this.#entries.set(entry, known);
      }
      for (const item of known.pieces) history.push(item);
    }
    return { history, tools, names };
  }

  #toolList(list: readonly ToolSpec[]): Omit<Encoded, 'history'> {
    const last = this.#lastList;
    if (last?.list.length === list.length && list.every((tool, index) => tool === last.list[index])) return last;
    const names = new ToolNames(list.map(({ name }) => name));
    const items = list.map((tool) => this.#tool(tool, names.toWire(tool.name)));
    this.#lastList = { list, names, tools: items.length > 0 ? [Buffer.concat(separated(items))] : undefined };
    return this.#lastList;
  }

  #tool(tool: ToolSpec, name: string): Buffer {
    const known = this.#tools.get(tool);
    if (known?.name === name) return known.json;
    const parameters = this.#schemaOf(tool.parameters);
    const json = toJson(this.format.tool({ name, description: tool.description, parameters }));
    this.#tools.set(tool, { name, json });
    return json;
  }

  async #entry(entry: Entry, target: Target): Promise<Piece[]> {
    const { format } = this;
    switch (entry.role) {
      case 'system':
        if (!entry.content.trim()) return [];
        return format.system?.(entry.content) ?? format.user([text(`<system>\n${entry.content}\n</system>`)]);
      case 'user': {
        const given = entry.content.filter((part) => part.type === 'image' || part.text.trim());
        const parts = await Promise.all(given.map((part) => (part.type === 'text' ? part : this.#image(part, target))));
        return format.user(parts.length > 0 ? parts : [text('(empty)')]);
      }
      case 'assistant': {
        const parts = replayable(entry, target);
        return parts.length > 0 ? format.assistant(parts, target.request.model) : [];
      }
      case 'tool':
        return format.result(await this.#result(entry, target), target.request.model);
    }
  }

  async #result(entry: ToolEntry, target: Target): Promise<ToolReturn> {
    // A tool's image that has gone missing must not end the conversation for good.
    const load = (image: ImagePart): Promise<TextPart | Image> =>
      this.#image(image, target).catch((error) => {
        target.call.signal.throwIfAborted();
        return text(`[${messageOf(error)}]`);
      });
    const parts = entry.images ? await Promise.all(entry.images.map(load)) : [];
    const content = [entry.content, ...parts.flatMap((part) => (part.type === 'text' ? part.text : []))].join('\n');
    // In a history that an application wrote, only the call is sure to have the right name.
    const answered = target.lastReply && callsOf(target.lastReply).find(({ id }) => id === entry.callId);
    return {
      ...entry,
      name: target.names.toWire((answered ?? entry).name),
      content: content.trim() ? content : '(no output)',
      images: parts.filter((part) => part.type === 'image'),
    };
  }

  async #image(image: ImagePart, { call, isBlind }: Target): Promise<TextPart | Image> {
    return isBlind ? text(BLIND) : loadImage(image, this.format.takesImageUrls ?? false, call);
  }
}

function text(content: string): TextPart {
  return { type: 'text', text: content };
}

function replayable(
  { content, provider, model }: AssistantEntry,
  { request, names }: Target,
): AssistantEntry['content'] {
  const isOwn = provider === request.provider && model === request.model;
  const parts = content
    .filter((part) => isOwn || part.type !== 'reasoning')
    .map((part) => (isOwn ? part : { ...part, opaque: undefined }))
    .filter((part) => part.type !== 'text' || part.opaque || part.text.trim())
    .map((part) => (part.type === 'tool_call' ? { ...part, name: names.toWire(part.name) } : part));
  // Reasoning that led to nothing, as in a reply that was cut off, is refused on its own.
  return parts.some((part) => part.type === 'tool_call' || (part.type === 'text' && part.text.trim())) ? parts : [];
}
