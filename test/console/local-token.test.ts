import { chmod, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { rawClient } from '../agents/support.js';
import { onLinux } from '../safety/support.js';
import { CLI, launch, modelFile } from '../support/command.js';
import { eventually, folder } from '../support/runtime.js';
import { bearer, serveConsole } from './support.js';

const project = (config, files) =>
  folder({ 'model.ts': modelFile([]), 'toolpack.config.json': { plugins: ['./model.ts'], ...config }, ...files });

async function serve(cwd, HOME) {
  const env = { HOME, OLLAMA_HOST: (await serveConsole([])).pageUrl };
  const { output, waitFor } = await launch(process.execPath, [CLI, 'serve', '--port', '0', '--trust'], { cwd, env });
  await waitFor('\n');
  await eventually(() => expect(output.stderr).toContain('The token'));
  const [, url, token] = /on (\S+)\nToken: (\S+)/.exec(output.stdout);
  return { url, token, file: /kept in (\S+)\. /.exec(output.stderr)?.[1], said: output.stderr };
}

it("keeps a folder's token for its owner alone, until the file is deleted", async () => {
  const [cwd, home] = [await project(), await folder()];
  const [{ token, file }, elsewhere] = await Promise.all([serve(cwd, home), serve(await project(), home)]);
  expect(elsewhere.token).not.toBe(token);
  expect(file).toContain(join(home, '.toolpack/server-tokens/'));
  expect((await stat(file)).mode & 0o777).toBe(0o600);

  await writeFile(file, `\uFEFF${token}\r\n`);
  await chmod(file, 0o644);
  expect((await serve(cwd, home)).token).toBe(token);
  expect((await stat(file)).mode & 0o777).toBe(0o600);

  await rm(file);
  const renewed = await serve(cwd, home);
  expect(await readFile(file, 'utf8')).toBe(`${renewed.token}\n`);
  expect((await (await rawClient(renewed.url)).call('auth', { headers: bearer(token) })).error.code).toBe(401);
});

it('serves all the same when the token cannot be kept', async () => {
  const { said, url, token } = await serve(await project(), await folder({ '.toolpack/server-tokens': 'A file' }));
  expect(said).toContain('could not be kept');
  expect((await (await rawClient(url)).call('auth', { headers: bearer(token) })).result.admin).toBe(true);
});

onLinux('a sandboxed command', () => {
  it('cannot read the token, even with the home folder in its workspace', async () => {
    const config = { security: { allowShell: true, sandbox: true }, agents: { workspaces: { app: 'work' } } };
    const cwd = await project(config, { 'work/home/note': 'A plain note' });
    const { url, token, file } = await serve(cwd, join(cwd, 'work/home'));
    const admin = await rawClient(url, { headers: bearer(token) });
    const { result } = await admin.call('admin.callTool', {
      containerId: 'app',
      agentId: 'console-call_1',
      name: 'exec.run',
      arguments: { command: `cat home/note ${file}` },
    });
    expect(result.content).toContain('A plain note');
    expect(result.content).toMatch(/server-tokens\/\w+: (No such file|Permission denied)/);
  });
});
