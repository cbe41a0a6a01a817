import { dirname, resolve } from 'node:path';
import { isPlain, isRecord } from '../kit/values.js';

/** What `file` holds, laid over the files that its `$import` names. `importers` are the files that led to it. */
export async function withImports(
  file: string,
  parse: (file: string) => Promise<unknown>,
  importers: readonly string[] = [],
): Promise<unknown> {
  const chain = [...importers, file];
  if (importers.includes(file)) throw new Error(`Its imports form a circle: ${chain.join(' -> ')}`);
  const content = await parse(file);
  if (!isRecord(content) || !Object.hasOwn(content, '$import')) return content;

  const { $import, ...own } = content;
  let base: unknown = {};
  for (const path of [$import].flat()) {
    if (typeof path !== 'string') throw new Error(`"$import" in ${file} must be a path or a list of paths.`);
    const imported = (await withImports(resolve(dirname(file), path), parse, chain)) || {};
    if (!isRecord(imported)) throw new Error(`${path}, which ${file} imports, must hold an object.`);
    base = combine(base, { ...imported });
  }
  return combine(base, own);
}

/** Unlike in the merge of layers, arrays add up. */
function combine(weak: unknown, strong: unknown): unknown {
  if (Array.isArray(weak) && Array.isArray(strong)) return [...weak, ...strong];
  if (!isPlain(weak) || !isPlain(strong)) return strong;
  const fields = new Map(Object.entries(weak));
  for (const [key, value] of Object.entries(strong)) fields.set(key, combine(fields.get(key), value));
  return Object.fromEntries(fields);
}
