import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { launch, ROOT } from '../support/command.js';
import { eventually, folder } from '../support/runtime.js';

/** Each block of the page, with the prose before it. */
const BLOCK = /(.*?)^```(\w+)\n(.*?)^```/gms;
/** The clone is linked, and must neither be built again nor make npm go to a registry. */
const env = { npm_config_ignore_scripts: 'true', npm_config_offline: 'true', npm_config_audit: 'false' };

it("follows the tutorial's steps in an empty folder", async () => {
  const [cwd, HOME] = [await folder(), await folder()];
  const edit = async (file, from, to) => {
    const before = await readFile(join(cwd, file), 'utf8');
    expect(before).toContain(from);
    await writeFile(join(cwd, file), before.replace(from, to));
  };
  let [command, checked] = [undefined, 0];
  const printed = () => command.output.stdout + command.output.stderr;

  const page = await readFile('docs/tutorial.md', 'utf8');
  for (const [, prose, language, code] of page.matchAll(BLOCK)) {
    const [, saved] = /Save (?:it|this) as `(.+)`:/.exec(prose) ?? [];
    const [, extended, anchor] = /In `(.+)`, add this below `(.+)`:/.exec(prose) ?? [];
    const [, ...change] = /In `(.+?)`, change `(.+?)` to `(.+?)`/.exec(prose) ?? [];
    if (change.length > 0) await edit(...change);

    if (saved) await writeFile(join(cwd, saved), code);
    else if (extended) await edit(extended, anchor, `${anchor}\n${code}`);
    else if (language === 'sh') {
      const script = code.replace('/path/to/toolpack-runtime', ROOT);
      const isChat = code.includes('toolpack chat');
      command = await launch('sh', ['-ec', script], { cwd, env: { ...env, HOME }, input: isChat ? undefined : '' });
      if (!isChat) expect(await command.done).toMatchObject({ code: 0 });
    } else {
      expect(language).toBe('text');
      for (const line of code.trim().split('\n')) {
        if (line.startsWith('› ')) command.child.stdin.write(`${line.slice(2)}\n`);
        else await eventually(() => expect(printed()).toContain(line));
        checked++;
      }
    }
  }
  expect(checked).toBeGreaterThan(10);
}, 120_000);
