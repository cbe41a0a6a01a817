import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';

export interface Keystroke extends Key {
  /** Such as `return`, `ctrl+c`, `meta+b` or `paste`. */
  readonly chord: string;
  /** What it types. */
  readonly text?: string;
}

/** How long a lone Esc waits for the rest of a sequence. */
const ESCAPE_MS = 50;

/** Takes over the keyboard until the returned function is called. A paste comes as one keystroke. */
export function readKeys(onKey: (key: Keystroke) => void): () => void {
  const { stdin, stdout } = process;
  // A stream keeps its first decoder for good, and stdin may have one from the question about trust.
  const keys = new PassThrough();
  emitKeypressEvents(keys, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);

  let pasted: string | undefined;
  keys.on('keypress', (text: string | undefined, key: Key) => {
    if (key.name === 'paste-start') pasted = '';
    else if (pasted === undefined) onKey({ ...key, text, chord: chordOf(key) });
    else if (key.name !== 'paste-end') pasted += key.sequence;
    else {
      onKey({ chord: 'paste', text: pasted });
      pasted = undefined;
    }
  });
  stdin.setRawMode(true).pipe(keys);
  stdout.write('\x1b[?2004h');

  return () => {
    stdout.write('\x1b[?2004l');
    stdin.unpipe(keys).pause();
    // A terminal that has hung up reports an error here, and needs no restoring.
    stdin.once('error', () => {}).setRawMode(false);
  };
}

function chordOf({ name = '', ctrl, meta }: Key): string {
  return name === 'escape' ? name : `${ctrl ? 'ctrl+' : ''}${meta ? 'meta+' : ''}${name}`;
}
