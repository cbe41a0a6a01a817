import { mkdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { launch, ROOT } from '../support/command.js';
import { folder } from '../support/runtime.js';

/** Makes these packages of the checkout, or the checkout itself, installed in `dir`. */
export async function install(dir, ...names) {
  for (const name of names) {
    const link = join(dir, 'node_modules', name);
    await mkdir(dirname(link), { recursive: true });
    await symlink(name === 'toolpack-runtime' ? ROOT : join(ROOT, 'node_modules', name), link);
  }
}

/** Bundles `source` as `esbuild --bundle --minify --platform=node` does, into a folder with nothing else but `files`. */
export async function bundle(source, { format = 'esm', files = {} } = {}) {
  const [project, cwd] = [await folder({ 'app.js': source }), await folder(files)];
  await install(project, 'toolpack-runtime', 'zod', 'valibot');
  const outfile = join(cwd, format === 'esm' ? 'app.mjs' : 'app.cjs');
  const options = { bundle: true, minify: true, platform: 'node', format, logLevel: 'silent' };
  const { warnings } = await build({ ...options, entryPoints: [join(project, 'app.js')], outfile });
  const run = async (...args) => (await launch(process.execPath, [outfile, ...args], { cwd })).done;
  return { cwd, outfile, warnings, run };
}
