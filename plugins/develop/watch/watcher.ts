import { stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type FileTexts, type Kernel, type KernelSources, type Logger, messageOf } from 'toolpack-runtime/plugin';

interface FileScan {
  readonly sources: KernelSources;
  readonly matched: readonly string[];
  /** Files that were read, are gone, and may be on their way back. */
  readonly awaited: ReadonlySet<string>;
  /** Differs whenever anything above, or any file's size or times, does. */
  readonly fingerprint: string;
}

/**
 * Compares the disk with what the kernel read from it. Looking, rather than listening for file events,
 * is what lets it survive atomic saves, replaced folders, mounted volumes and edits made during a load.
 */
export class Watcher {
  #seen = '';
  #handled = '';
  #configFailed = false;
  /** Plugins whose saved version is not the live one. A later change to another may be what they lack. */
  #behind = new Set<string>();
  #goneSince = new Map<string, number>();

  constructor(
    private readonly kernel: Kernel,
    private readonly graceMs: number,
    private readonly log: Logger,
  ) {}

  /** Acts once two looks in a row agree, so that a half-written build is left alone. Resolves to whether to look again soon. */
  async look(): Promise<boolean> {
    const scan = await this.#scan();
    const isSettled = scan.fingerprint === this.#seen;
    this.#seen = scan.fingerprint;
    if (isSettled && scan.fingerprint !== this.#handled) {
      this.#handled = scan.fingerprint;
      await this.#applyEdits(scan, await this.#applyConfig(scan));
    }
    return !isSettled;
  }

  async #scan(): Promise<FileScan> {
    const sources = this.kernel.sources();
    const matched = await sources.match();
    const texts = [sources.config, ...sources.plugins.values()].flatMap((files) => [...files]);
    const stamps = await Promise.all(texts.map(([file]) => stampOf(file)));

    const goneSince = new Map<string, number>();
    for (const [index, [file, text]] of texts.entries()) {
      if (text === undefined || stamps[index]) continue;
      // While its folder is missing too, a build is replacing it, and that may take any time.
      const since = (await stampOf(dirname(file))) ? this.#goneSince.get(file) : undefined;
      goneSince.set(file, since ?? performance.now());
    }
    this.#goneSince = goneSince;
    const awaited = [...goneSince]
      .filter(([, since]) => performance.now() - since < this.graceMs)
      .map(([file]) => file);
    return { sources, matched, awaited: new Set(awaited), fingerprint: [stamps, matched, awaited].join('\n') };
  }

  /** Resolves to whether it applied anything. */
  async #applyConfig({ sources, matched, awaited }: FileScan): Promise<boolean> {
    if ([...sources.config.keys()].some((file) => awaited.has(file))) return false;
    const matchedBefore = new Set(sources.matched);
    const isKept = ({ source }: { source: string }): boolean => this.#goneSince.has(source);
    const isDue =
      this.#configFailed ||
      matched.length !== matchedBefore.size ||
      matched.some((file) => !matchedBefore.has(file)) ||
      this.kernel.plugins.list().some(isKept) ||
      (await differs(sources.config, sources));
    if (isDue)
      this.#configFailed = !(await this.#attempt(this.kernel.reconfigure(({ source }) => awaited.has(source))));
    return isDue && !this.#configFailed;
  }

  async #applyEdits({ sources, awaited }: FileScan, configChanged: boolean): Promise<void> {
    const edited: string[] = [];
    const behind: string[] = [];
    for (const { name, source, state } of this.kernel.plugins.list()) {
      const files = sources.plugins.get(source);
      if (
        state !== 'active' ||
        !files ||
        this.#goneSince.has(source) ||
        [...files.keys()].some((file) => awaited.has(file))
      )
        continue;
      if (await differs(files, sources)) edited.push(name);
      else if (this.#behind.has(name)) behind.push(name);
    }
    if (edited.length === 0 && !configChanged) return;
    // A config that failed may have been waiting for these edits.
    if (this.#configFailed) this.#handled = '';

    // Some plugins only work together. Failing that, a broken one must not hold back the others.
    this.#behind = new Set();
    if (behind.length > 0 && (await this.#reloadQuietly([...edited, ...behind]))) return;
    this.#behind = new Set(behind);
    if (edited.length > 1 && (await this.#reloadQuietly(edited))) return;
    for (const name of edited) if (!(await this.#attempt(this.kernel.plugins.reload(name)))) this.#behind.add(name);
  }

  #reloadQuietly(names: readonly string[]): Promise<boolean> {
    return this.kernel.reloadTogether(names).then(
      () => true,
      () => false,
    );
  }

  async #attempt(change: Promise<unknown>): Promise<boolean> {
    try {
      await change;
      return true;
    } catch (error) {
      if (!this.kernel.signal.aborted) this.log.error(`The last good version stays. ${messageOf(error)}`);
      return false;
    }
  }
}

async function stampOf(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats && `${stats.ino}/${stats.size}/${stats.mtimeMs}/${stats.ctimeMs}`;
}

async function differs(files: FileTexts, disk: KernelSources): Promise<boolean> {
  for (const [file, text] of files) if ((await disk.read(file)) !== text) return true;
  return false;
}
