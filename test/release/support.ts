import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { folder } from '../support/runtime.js';

/** Resolves to all that the program printed, and rejects with the end of it if the program fails. */
export async function run(env, cwd, program, ...args) {
  const done = promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 28 });
  const { stdout, stderr } = await done.catch((error) => {
    throw new Error(`${program} ${args.join(' ')} failed:\n${`${error.stdout}${error.stderr}`.slice(-6000)}`);
  });
  return stdout + stderr;
}

/** An environment whose `node` and `npm` are of this major version. */
export async function withNode(major) {
  let prefix = process.env[`TOOLPACK_NODE_${major}`];
  if (!prefix) {
    prefix = join(await folder(), 'node');
    await run(process.env, '.', 'micromamba', 'create', '-y', '-p', prefix, '-c', 'conda-forge', `nodejs=${major}`);
  }
  // Without what this checkout's own npm and tests have set.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_registry)|TOOLPACK_|JEST_|NODE_ENV$)/.test(name),
  );
  const path = process.env.PATH.split(delimiter).filter((dir) => !dir.includes('node_modules'));
  return {
    ...Object.fromEntries(inherited),
    PATH: [join(prefix, 'bin'), ...path].join(delimiter),
    // Spares node-gyp the download of these headers.
    ...(existsSync(join(prefix, 'include/node/node.h')) && { npm_config_nodedir: prefix }),
  };
}
