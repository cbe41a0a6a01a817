import type { Token } from 'marked';
import type { Layout } from './layout.js';
import { parse, renderBlocks } from './markdown.js';

/** A block is parsed again for every frame, so one that grows past this is closed where it stands. */
const LONGEST_BLOCK = 16_000;
const PIECE = 2000;

/** One reply as it arrives. Rows that later text cannot change are handed out once, and the rest can be previewed. */
export class MarkdownStream {
  #open = '';
  #needsGap = false;

  constructor(private readonly layout: Layout) {}

  /** Returns the rows that are now final. */
  add(text: string): string[] {
    const rows: string[] = [];
    for (let at = 0; at < text.length; at += PIECE) {
      const piece = text.slice(at, at + PIECE);
      this.#open += piece.replaceAll('\r', '');
      if (piece.includes('\n')) rows.push(...this.#settleBlocks(), ...this.#settleCode());
      if (this.#open.length > LONGEST_BLOCK)
        rows.push(...this.#settleUpTo(this.#open.lastIndexOf('\n') + 1 || undefined));
    }
    return rows;
  }

  preview(): string[] {
    return this.#render(tokensOf(this.#open));
  }

  end(): string[] {
    return this.#settleUpTo(undefined);
  }

  #settleUpTo(end = this.#open.length): string[] {
    const source = this.#open.slice(0, end);
    this.#open = this.#open.slice(end);
    return this.#settle(tokensOf(source));
  }

  /** A block is final once a whole line of the next has come. */
  #settleBlocks(): string[] {
    const lines = this.#open.slice(0, this.#open.lastIndexOf('\n') + 1);
    const tokens = tokensOf(lines);
    const last = tokens.findLastIndex(({ type }) => type !== 'space');
    const rest = tokens.slice(last).reduce((source, { raw }) => source + raw, '');
    if (last < 1 || !lines.endsWith(rest)) return [];
    this.#open = this.#open.slice(lines.length - rest.length);
    return this.#settle(tokens.slice(0, last));
  }

  /** Code is final line by line. Its last line stays, so that what is open is never an empty block. */
  #settleCode(): string[] {
    const [, opening, fence = '', code = '', rest] =
      /^((`{3,}(?=[^`\n]*\n)|~{3,})[^\n]*\n)(.*\n)([^\n]+\n[^\n]*)$/s.exec(this.#open) ?? [];
    if (!opening || (code + rest).includes(fence.slice(0, 3))) return [];
    const rows = this.#settle([{ type: 'code', raw: code, text: code.slice(0, -1) }]);
    this.#open = opening + rest;
    this.#needsGap = false;
    return rows;
  }

  #settle(tokens: readonly Token[]): string[] {
    const rows = this.#render(tokens);
    this.#needsGap ||= rows.length > 0;
    return rows;
  }

  #render(tokens: readonly Token[]): string[] {
    const rows = renderBlocks(tokens, this.layout);
    return this.#needsGap && rows.length > 0 ? ['', ...rows] : rows;
  }
}

function tokensOf(source: string): Token[] {
  // The parser recurses for each level of nesting, and is slow on long runs of marks. No reply needs either.
  const isAbsurd = /^(?:[ \t]*(?:>|[-+*] |\d+[.)] )){40}/m.test(source) || source.split(/[*_[]/).length > 2000;
  return isAbsurd ? [{ type: 'html', raw: source, text: source }] : parse(source);
}
