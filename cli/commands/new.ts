import { fault } from 'toolpack-runtime/plugin';
import { EXIT } from '../exit-codes.js';
import { writeNewFolder } from '../new-folder.js';
import { packageFile, TEMPLATES, testFile } from '../templates.js';

export async function scaffold(kind: keyof typeof TEMPLATES, name: string): Promise<number> {
  if (!/^[a-z][a-z0-9-]*$/.test(name))
    throw fault('USAGE', `A name is lower case letters, digits and hyphens, not "${name}".`);
  const template = TEMPLATES[kind](name);
  const files = {
    'index.ts': template.source,
    'index.test.mjs': testFile(template),
    'package.json': packageFile(name),
  };
  await writeNewFolder(name, files, 'Choose another name.');
  process.stdout.write(
    [
      `Wrote ${name}/index.ts, ${name}/index.test.mjs and ${name}/package.json.`,
      `  Test it:  node --test ${name}/index.test.mjs`,
      `  Try it:   toolpack run --plugin ./${name} "a task"`,
      `  Keep it:  add "./${name}" to "plugins" in toolpack.config.json`,
      `  Share it: npm publish ./${name}\n`,
    ].join('\n'),
  );
  return EXIT.ok;
}
