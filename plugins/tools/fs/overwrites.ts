import { stat } from 'node:fs/promises';
import { type Entry, oncePer, type PluginContext, type Run, type ToolCall } from 'toolpack-runtime/plugin';

const READERS = /^(fs\.(read_file(_range)?|batch_read)|Read)$/;
const OVERWRITERS = /^(fs\.(write_file|batch_write)|Write)$/;
const EDITORS = /^(fs\.(append|replace_in)_file|diff\.apply|coding\.multi_file_edit|Edit|MultiEdit)$/;

interface FileState {
  readonly path: string;
  readonly real: string;
  /** Absent where there is nothing to lose. */
  readonly version?: string;
}

/** Refuses to overwrite a file unless the session has seen it as it is now. */
export function guardOverwrites(ctx: PluginContext): void {
  const seenIn = (run: Run): Map<string, string | undefined> => run.session.state('fs.seen', () => new Map());

  /** By file, the reply that first read this version. A write in that same reply was made without seeing it. */
  const readIn = oncePer((_run: Run) => new Map<string, Entry | undefined>());
  const replyOf = (run: Run): Entry | undefined => run.entries.findLast(({ role }) => role === 'assistant');

  async function objectionTo(call: ToolCall, run: Run): Promise<string | undefined> {
    if (!OVERWRITERS.test(call.name)) return undefined;
    const seen = seenIn(run);
    const isJustRead = (real: string): boolean => replyOf(run) !== undefined && readIn(run).get(real) === replyOf(run);
    const unseen = (await filesOf(call, run)).find(
      ({ real, version }) => version && (version !== seen.get(real) || isJustRead(real)),
    );
    if (!unseen) return undefined;
    if (isJustRead(unseen.real))
      return `You wrote this before you had seen ${unseen.path}. If it still holds, call again.`;
    const why = seen.has(unseen.real) ? 'has changed since you read it' : 'exists, and you have not read it';
    return `${unseen.path} ${why}. Read it with fs_read_file first, or use fs_replace_in_file or fs_append_file.`;
  }

  // Before anyone is asked, and again afterwards, since a person may edit the file meanwhile.
  ctx.tap('toolGuard', async (call, run) => {
    const deny = await objectionTo(call, run);
    return deny ? { deny } : undefined;
  });

  /** By call, the files that it leaves the model up to date on, if it succeeds. */
  const pendingIn = oncePer((_run: Run) => new Map<string, () => Promise<FileState[]>>());
  ctx.tap('toolExecute', async (call, run) => {
    const objection = await objectionTo(call, run);
    if (objection) return { content: objection, isError: true };
    if (![READERS, OVERWRITERS, EDITORS].some((names) => names.test(call.name))) return undefined;
    const before = await filesOf(call, run);
    // An edit tells the model nothing of the rest of a file that it has not read.
    const known = before.map(({ real, version }) => !version || version === seenIn(run).get(real));
    const after = async (): Promise<FileState[]> => (await filesOf(call, run)).filter((_file, index) => known[index]);
    pendingIn(run).set(call.id, READERS.test(call.name) ? async () => before : after);
    return undefined;
  });

  ctx.tap('toolResult', async ({ id, parentId, name, isError }, run) => {
    const files = isError ? [] : ((await pendingIn(run).get(id)?.()) ?? []);
    pendingIn(run).delete(id);
    for (const { real, version } of files) {
      // A script has what it read before it writes.
      if (READERS.test(name) && !parentId && seenIn(run).get(real) !== version) readIn(run).set(real, replyOf(run));
      seenIn(run).set(real, version);
    }
  });
}

function filesOf({ arguments: args }: ToolCall, run: Run): Promise<FileState[]> {
  const items = (args.files ?? args.edits ?? []) as { path?: string; file?: string }[];
  const paths = [args.path, args.file_path, args.paths, ...items.map(({ path, file }) => path ?? file)].flat();
  const stateOf = async (path: string): Promise<FileState> => {
    // The tool itself reports a path that it cannot use.
    const real = await run
      .use('workspace')
      .resolve(path)
      .catch(() => '');
    const stats = await stat(real, { bigint: true }).catch(() => undefined);
    return { path, real, version: stats?.isFile() && stats.size > 0 ? `${stats.size} ${stats.mtimeNs}` : undefined };
  };
  return Promise.all(paths.filter((path) => typeof path === 'string').map(stateOf));
}
