import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fault, type Kernel } from 'toolpack-runtime/plugin';
import { prepareSweep } from '../../plugins/safety/sandbox/sweep.js';
import { Sandbox } from '../../plugins/safety/shared/sandbox.js';
import type { Grants } from './grants.js';
import { PackProcess } from './pack-process.js';

/** What Node takes beside its heap. After version 20, the space that it sets aside for compiled code counts too. */
const NODE_ITSELF_MB = Number.parseInt(process.versions.node, 10) > 20 ? 160 + 512 : 160;

/** The build's form of child.ts, with the files that it imports. */
function childProgram(): { file: string; needs: string[] } {
  try {
    const manifest = createRequire(import.meta.url).resolve('toolpack-runtime/package.json');
    const file = join(dirname(manifest), 'dist', 'isolated-pack.js');
    if (existsSync(file)) return { file, needs: [manifest, dirname(file), process.execPath] };
  } catch {
    // It is not installed, as in a bundled program.
  }
  const advice = 'Install toolpack-runtime beside this program, or in a clone run "npm run build".';
  throw fault(
    'SANDBOX_UNAVAILABLE',
    `An isolated pack runs on toolpack-runtime/dist/isolated-pack.js, which is missing. ${advice}`,
  );
}

export async function launch(grants: Grants, kernel?: Kernel): Promise<PackProcess> {
  const { file, needs } = childProgram();
  const { memoryMb } = grants;
  const layout = await grants.layout(needs, kernel);
  const sandbox = await Sandbox.open(grants.hosts);
  try {
    // V8's limit is on the heap alone. The system's covers buffers too.
    const script = `ulimit -c 0; ulimit -d ${(memoryMb + NODE_ITSELF_MB) * 1024}; exec "$@"`;
    const args = ['-c', script, 'sh', process.execPath, `--max-old-space-size=${memoryMb}`, '--no-warnings', file];
    const env = { PATH: '/usr/local/bin:/usr/bin:/bin', HOME: sandbox.temporaryFolder, ...grants.variables };
    const program = {
      command: '/bin/sh',
      args,
      env,
      cwd: grants.folderToRunIn(layout.view) ?? sandbox.temporaryFolder,
    };
    const sweep = prepareSweep(layout);
    const child = await sandbox.spawn(program, layout.view, {
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      detached: true,
    });
    return new PackProcess(child.once('exit', sweep), sandbox, memoryMb);
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
