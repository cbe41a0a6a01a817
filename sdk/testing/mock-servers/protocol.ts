import { createHash } from 'node:crypto';
import { imageMeta } from 'image-meta';
import type { Source, TokenUsage } from 'toolpack-runtime/plugin';
import type { MockFailure, MockReply, MockRequest } from './types.js';

/** A scripted reply with every gap filled. */
export interface Turn extends Pick<MockReply, 'finishReason'> {
  readonly id: string;
  readonly text: readonly string[];
  readonly reasoning: string;
  readonly sources: readonly Source[];
  readonly calls: readonly { readonly id?: string; readonly name: string; readonly json: string }[];
  readonly usage: Required<Omit<TokenUsage, 'cost'>>;
}

/** One API: what its servers refuse, and how they answer. `Body` is that of a generation request. */
export interface Protocol<Body = MockRequest['body']> {
  /** What follows the origin in `baseUrl`. */
  readonly basePath: string;
  readonly generationPath: RegExp;
  readonly contentType: string;
  /** Refuses a generation request that a real server would refuse. */
  check(body: Body, request: MockRequest): void;
  /** The frames of a reply: its content, and those that mark its end. */
  stream(turn: Turn, body: Body, request: MockRequest): { content: string[]; ending: string[] };
  errorBody(failure: MockFailure): object;
  errorFrame(failure: MockFailure): string;
  /** The answer to any other path, such as that of embeddings. */
  answer?(request: MockRequest): object | undefined;
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number = 400,
    readonly details?: object,
  ) {
    super(message);
  }
}

export function demand(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Refusal(message);
}

export function demandDistinct(values: readonly unknown[], what: string): void {
  demand(new Set(values).size === values.length, `${what} must be unique.`);
}

export function demandDistinctNames(named: readonly { readonly name: string }[], kind: string): void {
  const names = named.map(({ name }) => name);
  demandDistinct(names, `${kind} names`);
}

export interface Schema {
  type?: string;
  items?: unknown;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: unknown;
  [keyword: string]: unknown;
}

export const STRING_FORMAT: RegExp = /^(date-time|time|date|duration|email|hostname|ipv[46]|uuid)$/;

export function demandObjectRoot(schema: Schema | undefined): asserts schema is Schema {
  demand(schema?.type === 'object', 'A tool schema must have type "object".');
  demand(
    !(schema.anyOf || schema.oneOf || schema.allOf),
    'A tool schema cannot have anyOf, oneOf or allOf at its root.',
  );
}

/** The schema and all those within it. */
export function nodesOf(schema: Schema): Schema[] {
  const named = [schema.properties, schema.$defs].flatMap((group) => Object.values(group ?? {}));
  const children = [named, schema.items, schema.anyOf, schema.oneOf, schema.allOf].flat();
  return [schema, ...children.flatMap((child) => (child && typeof child === 'object' ? nodesOf(child as Schema) : []))];
}

/** The longer side of an image, in pixels. Refuses data that is not an image. */
export function sideOf(base64: string): number {
  try {
    const { width = 0, height = 0 } = imageMeta(Buffer.from(base64.slice(base64.indexOf(',') + 1), 'base64'));
    return Math.max(width, height);
  } catch {
    throw new Refusal('Could not process image.');
  }
}

/** A signature that the server can check later without keeping anything. */
export function sign(...subjects: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(subjects)).digest('hex').slice(0, 24);
}

/** The same vector for the same text. */
export function vectorOf(text: string): number[] {
  return [...createHash('sha256').update(text).digest().subarray(0, 8)].map((byte) => byte / 255);
}

export function halves(text: string): string[] {
  const characters = [...text];
  return [characters.splice(0, characters.length / 2).join(''), characters.join('')].filter(Boolean);
}

export function dataFrame(event: object): string {
  return `data: ${JSON.stringify(event)}\n\n`;
}

export function namedFrame(type: string, fields?: object): string {
  return `event: ${type}\n${dataFrame({ type, ...fields })}`;
}
