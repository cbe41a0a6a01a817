import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fault } from 'toolpack-runtime/plugin';
import { EXIT } from '../exit-codes.js';
import { TEMPLATES, testFile } from '../templates.js';

export async function scaffold(kind: keyof typeof TEMPLATES, name: string): Promise<number> {
  if (!/^[a-z][a-z0-9-]*$/.test(name))
    throw fault('USAGE', `A name is lower case letters, digits and hyphens, not "${name}".`);
  await mkdir(name).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EEXIST' ? fault('USAGE', `${name} exists already. Choose another name.`) : error;
  });
  const template = TEMPLATES[kind](name);
  await writeFile(join(name, 'index.ts'), template.source);
  await writeFile(join(name, 'index.test.mjs'), testFile(template));
  process.stdout.write(
    [
      `Wrote ${name}/index.ts and ${name}/index.test.mjs.`,
      `  Test it:  node --test ${name}/index.test.mjs`,
      `  Try it:   toolpack run --plugin ./${name} "a task"`,
      `  Keep it:  add "./${name}" to "plugins" in toolpack.config.json\n`,
    ].join('\n'),
  );
  return EXIT.ok;
}
