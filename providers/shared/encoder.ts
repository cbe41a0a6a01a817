import type {
  AssistantEntry,
  Entry,
  ImagePart,
  ModelRequest,
  ProviderCall,
  TextPart,
  ToolEntry,
  ToolSpec,
  UserEntry,
} from 'toolpack-runtime/plugin';
import { callsOf, InvalidRequestError, messageOf, oncePer, ToolNames } from 'toolpack-runtime/plugin';
import type { Endpoint } from './endpoint.js';
import { type Image, loadImage } from './images.js';
import { separated, toJson } from './json.js';
import { portableSchema } from './tool-schema.js';

/** A message or a part of one, as JSON, with the role that it is sent under. */
export interface Piece {
  readonly role: string;
  readonly json: Buffer;
}

export interface Pdf {
  readonly type: 'file';
  readonly name: string;
  /** Base64. */
  readonly data: string;
}

export type Input = TextPart | Image | Pdf;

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
  user(parts: readonly Input[]): Piece[];
  assistant(parts: AssistantEntry['content'], model: string): Piece[];
  result(result: ToolReturn, model: string): Piece[];
  readonly deferred?: Deferral;
}

/** How an API declares tools at the place where a call has found them. */
export interface Deferral {
  /** What the list of tools gets for them. They are given as `tool` spells them. */
  declare(tools: readonly object[]): object[];
  /** What follows the results of that call's round, and its own result if that is not an ordinary one. */
  found(result: ToolReturn, tools: readonly ToolSpec[]): { afterRound: Piece; result?: Piece[] };
}

export interface Encoded {
  readonly history: Piece[];
  /** The contents of the array of tools. Absent when there are none. */
  readonly tools?: Buffer[];
  /** The same for the vendor's own tools, which are left out where no tool may be used. */
  readonly hosted?: Buffer[];
  readonly names: ToolNames;
}

interface Deferring {
  readonly tools: Buffer[];
  readonly found: Map<ToolEntry, ReturnType<Deferral['found']>>;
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

/** All the text of a reply, or all its reasoning. */
export function proseOf(parts: AssistantEntry['content'], type: 'text' | 'reasoning'): string {
  return parts.map((part) => (part.type === type ? part.text : '')).join('');
}

/** Translates each entry and each tool once, which also keeps the start of a request the same from round to round. */
export class Encoder {
  readonly #entries = new WeakMap<Entry, { readonly key: string; readonly pieces: Piece[] }>();
  readonly #tools = new WeakMap<ToolSpec, { readonly name: string; readonly json: Buffer }>();
  #lastList?: Omit<Encoded, 'history'> & { readonly list: readonly ToolSpec[] };
  readonly #schemaOf = oncePer(portableSchema);
  readonly #hosted?: Buffer[];

  constructor(
    private readonly format: Format,
    private readonly endpoint: Pick<Endpoint, 'models' | 'hostedTools'>,
  ) {
    if (endpoint.hostedTools.length > 0) this.#hosted = [Buffer.concat(separated(endpoint.hostedTools.map(toJson)))];
  }

  async encode(request: ModelRequest, call: ProviderCall, cannotSee?: boolean): Promise<Encoded> {
    const isBlind = cannotSee ?? this.endpoint.models.factsOf(request.model).blind ?? false;
    const { names, tools: all } = this.#toolList(request.tools);
    const { tools = all, found } = this.#deferring(request, names) ?? {};
    const key = request.model + names.spelling;
    const history: Piece[] = [];
    let lastReply: Entry | undefined;
    const afterRound: Piece[] = [];
    for (const entry of request.entries) {
      if (entry.role === 'assistant') lastReply = entry;
      if (entry.role !== 'tool' && afterRound.length > 0) history.push(...afterRound.splice(0));
      let known = this.#entries.get(entry);
      if (known?.key !== key) {
        known = { key, pieces: await this.#entry(entry, { request, call, names, isBlind, lastReply }) };
        this.#entries.set(entry, known);
      }
      const finding = entry.role === 'tool' ? found?.get(entry) : undefined;
      if (finding) afterRound.push(finding.afterRound);
      for (const item of finding?.result ?? known.pieces) history.push(item);
    }
    history.push(...afterRound);
    return { history, tools, names, hosted: request.toolChoice === 'none' ? undefined : this.#hosted };
  }

  /** The list of tools where those that the conversation has found are deferred, and how each finding is spelt. */
  #deferring({ tools, entries, foundBy, toolChoice }: ModelRequest, names: ToolNames): Deferring | undefined {
    const { deferred } = this.format;
    // Some APIs are then sent no tools, and nothing can refer to them.
    if (!deferred || !foundBy || toolChoice === 'none') return undefined;
    const found: Deferring['found'] = new Map();
    const late = new Map<ToolSpec, ToolSpec>();
    for (const entry of entries) {
      if (entry.role !== 'tool') continue;
      const own = tools.filter(({ name }) => foundBy.get(name) === entry.callId);
      for (const tool of own) late.set(tool, this.#spec(tool, names.toWire(tool.name)));
      const specs = own.map((tool) => late.get(tool) as ToolSpec);
      if (specs.length > 0) found.set(entry, deferred.found({ ...entry, images: [] }, specs));
    }
    const early = tools.filter((tool) => !late.has(tool)).map((tool) => this.#tool(tool, names.toWire(tool.name)));
    const declared = deferred.declare([...late.values()].map(this.format.tool)).map(toJson);
    return { tools: separated([...early, ...declared]), found };
  }

  #spec({ description, parameters }: ToolSpec, name: string): ToolSpec {
    return { name, description, parameters: this.#schemaOf(parameters) };
  }

  #toolList(list: readonly ToolSpec[]): Omit<Encoded, 'history'> {
    const last = this.#lastList;
    if (last?.list.length === list.length && list.every((tool, index) => tool === last.list[index])) return last;
    const names = new ToolNames(
      list.map(({ name }) => name),
      this.endpoint.hostedTools.map(({ name, type }) => name ?? type),
    );
    const items = list.map((tool) => this.#tool(tool, names.toWire(tool.name)));
    this.#lastList = { list, names, tools: items.length > 0 ? [Buffer.concat(separated(items))] : undefined };
    return this.#lastList;
  }

  #tool(tool: ToolSpec, name: string): Buffer {
    const known = this.#tools.get(tool);
    if (known?.name === name) return known.json;
    const json = toJson(this.format.tool(this.#spec(tool, name)));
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
        const given = entry.content.filter((part) => part.type !== 'text' || part.text.trim());
        const parts = await Promise.all(given.map((part) => this.#input(part, target)));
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

  async #input(part: UserEntry['content'][number], target: Target): Promise<Input> {
    if (part.type !== 'file') return part.type === 'text' ? part : this.#image(part, target);
    const { source, name = 'file.pdf' } = part;
    if (source.type === 'data' && source.mimeType === 'application/pdf')
      return { type: 'file', name, data: source.data };
    throw new InvalidRequestError('A message has a file, and the "files" plugin is not there to read it.');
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
