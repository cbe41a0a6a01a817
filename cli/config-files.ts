import { mkdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { EngineSetup } from '../sdk/engine/engine.js';
import { type Layer, readProjectFile } from '../sdk/engine/layers.js';
import type { Terminal } from './terminal.js';
import { Trust } from './trust.js';

export interface ConfigFlags {
  readonly config?: string;
  readonly trust?: boolean;
  readonly yes?: boolean;
}

/** Reads the project's file, the global one and the workspace's, over `defaults`. Only the global one is trusted as it is. */
export function configFiles(
  defaults: Layer,
  flags: ConfigFlags,
  terminal: Terminal,
): Required<Pick<EngineSetup, 'readLayers' | 'beforeEvaluating'>> {
  const home = join(homedir(), '.toolpack');
  const [globalDir, workspaceDir] = [join(home, 'config'), join(defaults.dir, '.toolpack', 'config')];
  const trust = flags.trust || flags.yes ? undefined : new Trust(join(home, 'trusted'), terminal);
  const allowedCode = new Set<string>();
  let readingGlobal = false;

  return {
    async beforeEvaluating(file) {
      if (!readingGlobal) await trust?.allowCode(file);
      allowedCode.add(file);
    },
    async readLayers(reader) {
      readingGlobal = true;
      const found = await reader.search(globalDir).finally(() => {
        readingGlobal = false;
      });
      const global = found ?? (await createEmpty(globalDir).then(() => reader.search(globalDir)));

      const project = await readProjectFile(reader, defaults.dir, flags.config);
      const workspace = workspaceDir === globalDir ? undefined : await reader.search(workspaceDir);
      for (const layer of [project, workspace]) {
        if (!layer || allowedCode.has(layer.file)) continue;
        await trust?.allowSettings(layer.file, layer.config, layer === workspace ? global?.config : undefined);
      }
      return [defaults, project, global, workspace].filter((layer) => layer !== undefined);
    },
  };
}

async function createEmpty(dir: string): Promise<void> {
  try {
    await mkdir(dir, { recursive: true });
    await writeFile(join(dir, 'toolpack.config.json'), '{}\n', { flag: 'wx', mode: 0o600 });
  } catch {
    // A read-only home, as in many containers, is no reason to stop.
  }
}
