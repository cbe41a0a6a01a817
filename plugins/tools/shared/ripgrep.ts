import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { lstat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { onAbort, type ToolContext } from 'toolpack-runtime/plugin';

// Dotfiles are as much part of a project as any other.
const ALWAYS = ['--no-config', '--no-messages', '--hidden', '--glob=!.git', '--null'];

export interface RipgrepOptions {
  readonly cwd: string;
  /** What ends a record in the output. */
  readonly separator: string;
}

/** The records that ripgrep prints, in batches. Leaving the loop ends it. */
export async function* ripgrep(
  { run, signal }: ToolContext,
  args: readonly string[],
  { cwd, separator }: RipgrepOptions,
): AsyncGenerator<string[]> {
  const { rgPath } = await import('@vscode/ripgrep');
  // This makes .gitignore count outside a repository. Inside one, it would bring in those above it, which git does not.
  const scope = (await isInRepository(cwd)) ? [] : ['--no-require-git'];
  const launch = { command: rgPath, args: [...ALWAYS, ...scope, ...args], cwd, env: {}, purpose: 'search' };
  const child = (await run
    .use('processes')
    .spawn(launch, { run, stdio: ['ignore', 'pipe', 'pipe'] })) as ChildProcessWithoutNullStreams;
  const stopListening = onAbort(signal, () => child.kill());
  const closed = once(child, 'close');
  closed.catch(() => {});
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    if (complaint.length < 4000) complaint += text;
  });
  try {
    let rest = '';
    for await (const text of child.stdout.setEncoding('utf8')) {
      const records = (rest + text).split(separator);
      rest = records.pop() ?? '';
      yield records;
    }
    // Code 2 without a complaint means that some file could not be read, which does not spoil the rest.
    const [code] = await closed;
    signal.throwIfAborted();
    if (code === 2 && complaint) throw new Error(complaint.replace(/^rg: /, '').trim());
  } finally {
    stopListening();
    child.kill();
  }
}

async function isInRepository(folder: string): Promise<boolean> {
  if (await lstat(join(folder, '.git')).catch(() => false)) return true;
  return dirname(folder) !== folder && isInRepository(dirname(folder));
}

/** Arguments that spare ripgrep the files which `glob` cannot match. Its own `--glob` would outrank ignore files. */
export function narrowedTo(glob: string): string[] {
  const name = /(?:^|\/)([\w*.-]+)$/.exec(glob)?.[1];
  return name && name !== '*' && !name.includes('**') && !glob.startsWith('!')
    ? [`--type-add=wanted:${name}`, '--type=wanted']
    : [];
}
