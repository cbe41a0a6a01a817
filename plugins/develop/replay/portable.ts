import { hash } from 'node:crypto';
import type { Entry, ModelRequest, Scope, UserEntry } from 'toolpack-runtime/plugin';
import { callsOf, isRecord, textOf } from 'toolpack-runtime/plugin';
import type { Request } from './recording.js';

const WORKSPACE = '{{workspace}}';
/** The coding prompt's overview would name the recording itself once that exists. */
const FILE_LIST = /^Files in the project: .*\n*/m;

export function mapTexts<Value>(value: Value, change: (text: string) => string): Value {
  if (typeof value === 'string') return change(value) as Value;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change)) as Value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)])) as Value;
}

/** As JSON, without keys and without the workspace's path. */
export function toPortable<Value>(value: Value, { use }: Pick<Scope, 'use'>): Value {
  const root = use('session').workspaceRoot.replace(/\W/g, '\\$&');
  const asWholePath = new RegExp(`(?<![\\w.-])${root}(?![\\w-])`, 'g');
  const json: Value = JSON.parse(JSON.stringify(value));
  return mapTexts(json, (text) => use('secrets').redact(text).replace(asWholePath, WORKSPACE));
}

export function fromPortable<Value>(value: Value, { use }: Pick<Scope, 'use'>): Value {
  return mapTexts(value, (text) => text.replaceAll(WORKSPACE, () => use('session').workspaceRoot));
}

/** The request without call ids, reasoning and signatures, and with a digest in place of each file's data. */
export function requestOf(request: ModelRequest, scope: Pick<Scope, 'use'>): Request {
  // `expectsJson` follows from the prompt, and `foundBy` from the messages. Both of those are compared.
  const { provider, model, system, tools, entries, expectsJson, foundBy, ...options } = request;
  const described = tools.map(({ name, description, parameters }) => [name, { description, parameters }]);
  return toPortable(
    {
      provider,
      model,
      system: system.replace(FILE_LIST, '').trimEnd(),
      tools: Object.fromEntries(described),
      options,
      messages: entries.map(portableMessage),
    },
    scope,
  );
}

function portableMessage(entry: Entry): object {
  switch (entry.role) {
    case 'system':
      return { system: entry.content };
    case 'user': {
      const parts = entry.content.map(portablePart);
      return { user: parts.length === 1 ? parts[0] : parts };
    }
    case 'assistant': {
      const calls = callsOf(entry).map((call) => ({ [call.name]: call.arguments }));
      return { assistant: textOf(entry), calls: calls.length > 0 ? calls : undefined };
    }
    case 'tool':
      return { [entry.isError ? 'failure' : 'result']: entry.content, images: entry.images?.map(portablePart) };
  }
}

function portablePart(part: UserEntry['content'][number]): unknown {
  if (part.type === 'text') return part.text;
  const { source } = part;
  if (source.type === 'data') return { [part.type]: source.mimeType, sha256: hash('sha256', source.data) };
  return { [part.type]: source.type === 'url' ? source.url : source.path };
}
