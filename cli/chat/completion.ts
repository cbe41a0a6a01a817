import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Editor } from './editor.js';
import type { Layout } from './layout.js';
import { expandHome } from './mentions.js';

/** A command at the start of the input, or a path after an @, that ends at the cursor. */
const WORD = /^\/[^\s/]*$|(?<![^\s(])@(?:"[^"\n]*|"[^"\n]*\/"|[^\s"]*)$/;
const MOST_ROWS = 6;
const SEARCH_MS = 2000;
const NOT_SEARCHED = ['**/node_modules/**', '**/dist/**', '**/target/**', '**/venv/**', '**/__pycache__/**'];

/** What Tab does. It completes as far as the offers agree, and then goes through them. */
export class Completion {
  #open?: { readonly lead: string; readonly offers: readonly string[]; chosen: number };

  constructor(
    private readonly editor: Editor,
    private readonly commands: () => Promise<string[]>,
  ) {}

  get applies(): boolean {
    return this.#open !== undefined || WORD.test(this.editor.beforeCursor);
  }

  async next(): Promise<void> {
    const { editor } = this;
    const open = this.#open;
    if (open) {
      open.chosen = (open.chosen + 1) % open.offers.length;
      editor.beforeCursor = open.lead + open.offers[open.chosen];
      return;
    }
    const typed = editor.beforeCursor;
    const word = WORD.exec(typed)?.[0] ?? '';
    const offers = word.startsWith('/')
      ? (await this.commands()).filter((name) => startsWith(name, word))
      : (await pathsFor(word.replace(/^@|"/g, ''))).map((path) => (/\s/.test(path) ? `@"${path}"` : `@${path}`));
    const [first] = offers;
    // The person has typed on meanwhile.
    if (!first || editor.beforeCursor !== typed) return;
    const lead = typed.slice(0, -word.length);
    if (offers.length === 1) editor.beforeCursor = lead + first + (/\/"?$/.test(first) ? '' : ' ');
    else {
      const shared = offers.reduce(sharedStart);
      if (startsWith(shared, word)) editor.beforeCursor = lead + shared;
      this.#open = { lead, offers, chosen: -1 };
    }
  }

  /** Returns whether there were offers to put away. */
  close(): boolean {
    const wasOpen = this.#open !== undefined;
    this.#open = undefined;
    return wasOpen;
  }

  rows(layout: Layout): string[] {
    const { offers = [], chosen = 0 } = this.#open ?? {};
    const first = Math.max(chosen - MOST_ROWS + 1, 0);
    const rows = offers.slice(first, first + MOST_ROWS).map((offer, at) => {
      const isChosen = first + at === chosen;
      return (isChosen ? '▸ ' : '  ') + layout.line(offer, isChosen ? 'cyan' : 'dim', layout.width - 2);
    });
    const more = offers.length - first - MOST_ROWS;
    return more > 0 ? [...rows, layout.paint('dim', `  ${more} more`)] : rows;
  }
}

const startsWith = (text: string, start: string): boolean => text.toLowerCase().startsWith(start.toLowerCase());

function sharedStart(one: string, other: string): string {
  const [letters, others] = [[...one], [...other]];
  const end = letters.findIndex((letter, at) => letter !== others[at]);
  return end < 0 ? one : letters.slice(0, end).join('');
}

/** The paths that start so, or else the project's files that have it in their path, best first. */
async function pathsFor(typed: string): Promise<string[]> {
  const folder = typed.slice(0, typed.lastIndexOf('/') + 1);
  const start = typed.slice(folder.length);
  const entries = await readdir(expandHome(folder) || '.', { withFileTypes: true }).catch(() => []);
  const near = entries
    .filter(({ name }) => startsWith(name, start) && (start !== '' || !name.startsWith('.')))
    .map((entry) => folder + entry.name + (entry.isDirectory() ? '/' : ''));
  if (near.length > 0 || !start || /^[~/]/.test(typed)) return near.sort();

  const { glob } = await import('tinyglobby');
  const all = await glob('**', {
    ignore: NOT_SEARCHED,
    followSymbolicLinks: false,
    signal: AbortSignal.timeout(SEARCH_MS),
  });
  const rankOf = (path: string): number => (startsWith(basename(path), start) ? 0 : 1000) + path.length;
  return all.filter((path) => path.toLowerCase().includes(typed.toLowerCase())).sort((a, b) => rankOf(a) - rankOf(b));
}
