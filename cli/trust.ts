import { createHash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fault, isRecord } from 'toolpack-runtime/plugin';
import { catalogue } from '../sdk/built-ins/index.js';
import { isVendor } from '../sdk/built-ins/providers.js';
import { masked } from './masking.js';
import type { Terminal } from './terminal.js';

type IsHarmless = (value: unknown) => boolean;

const always: IsHarmless = () => true;
const isBuiltIn: IsHarmless = (name) => typeof name === 'string' && Object.hasOwn(catalogue, name);
const each =
  (isHarmless: IsHarmless): IsHarmless =>
  (value) =>
    Array.isArray(value) && value.every(isHarmless);
const fields =
  (isHarmless: (key: string, value: unknown) => boolean): IsHarmless =>
  (value) =>
    isRecord(value) && Object.entries(value).every(([key, field]) => isHarmless(key, field));
const denies = each((rule) => isRecord(rule) && rule.action === 'deny');

/** A setting that is not listed here needs trust, so a new one is guarded from the start. */
const HARMLESS: Readonly<Record<string, IsHarmless>> = {
  $schema: always,
  watch: always,
  provider: always,
  defaultProvider: always,
  model: always,
  defaultMode: always,
  modeOverrides: fields((_name, override) => fields((key) => !/^(allow|block|workflow)/.test(key))(override)),
  systemPrompt: always,
  baseContext: always,
  disableBaseContext: always,
  compaction: always,
  plugins: each(isBuiltIn),
  customModes: each((mode) => isRecord(mode) && !('use' in mode) && !isBuiltIn(`${mode.name}-mode`)),
  providers: fields((name, settings) => isVendor(name) && fields((key) => key === 'model')(settings)),
  tools: (tools) => !isRecord(tools) || tools.additionalConfigurations === undefined,
  security: fields((_name, value) => value === false),
  policy: fields((key, value) =>
    key === 'rules' ? denies(value) : fields((_effect, action) => action === 'deny')(value),
  ),
  logging: fields((key) => key !== 'filePath'),
};

/** Harmless by themselves, but they could undo a limit that the person has set with the same setting. */
const LIMITING = ['tools', 'plugins', 'defaultMode', 'customModes'];

/** Asks once before a workspace's config may run code, start servers, redirect a provider or loosen security. */
export class Trust {
  constructor(
    /** Holds one empty file for each thing that was trusted, named by its SHA-256. */
    private readonly folder: string,
    private readonly terminal: Terminal,
  ) {}

  allowCode(file: string): Promise<void> {
    return this.#confirm(file, 'code', ['It is code, and would run with your permissions.']);
  }

  /** `overridden` is the person's own config, if this one is the stronger. */
  async allowSettings(file: string, config: object, overridden: object = {}): Promise<void> {
    const risky = Object.entries(config).filter(
      ([key, value]) =>
        !(Object.hasOwn(HARMLESS, key) && HARMLESS[key]?.(value)) || (LIMITING.includes(key) && key in overridden),
    );
    // Never shortened: the dangerous part could be at the end.
    const reasons = risky.map(([key, value]) => `${key}: ${JSON.stringify(masked(value, [key]))}`);
    if (risky.length > 0) await this.#confirm(file, risky, reasons);
  }

  async #confirm(file: string, what: unknown, reasons: readonly string[]): Promise<void> {
    const mark = join(
      this.folder,
      createHash('sha256')
        .update(JSON.stringify([file, what]))
        .digest('hex'),
    );
    if ((await readFile(mark).catch(() => undefined)) !== undefined) return;

    const warning = [`${file} can run code, redirect a provider or loosen security.`, ...reasons].join('\n  ');
    const answer = this.terminal.canAsk
      ? await this.terminal.exclusively((ask) => ask(`${warning}\nTrust it? [y/N] `))
      : undefined;
    if (answer === undefined)
      throw fault('CONFIG_UNTRUSTED', `${warning}\nThere is no terminal to ask in. If you trust it, pass --trust.`);
    if (!/^y(es)?$/.test(answer)) throw fault('CONFIG_UNTRUSTED', `${file} was not trusted, so nothing was run.`);
    await mkdir(this.folder, { recursive: true });
    await writeFile(mark, '');
  }
}
