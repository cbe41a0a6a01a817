import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { CLI, toolpack } from '../support/command.js';
import { afterTest, eventually, failureOf, folder, gate, writeFiles } from '../support/runtime.js';
import { fixture } from './servers.js';

/** The official client, on `toolpack mcp` with no model and no key. */
async function host(files, flags = [], onQuestion = undefined) {
  const cwd = await folder(files);
  const client = new Client({ name: 'host', version: '1.0.0' }, { capabilities: onQuestion && { elicitation: {} } });
  if (onQuestion) client.setRequestHandler(ElicitRequestSchema, ({ params }) => onQuestion(params));
  const errors = [];
  client.onerror = (error) => errors.push(error);
  const changed = gate();
  client.setNotificationHandler(ToolListChangedNotificationSchema, changed.open);
  const args = [CLI, 'mcp', '--trust', ...flags];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd, env: { HOME: await folder() }, stderr: 'ignore' }),
  );
  afterTest(() => client.close());
  const call = async (name, args = {}, options = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args }, undefined, options);
    return { text: content[0].text, isError };
  };
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  return { client, cwd, call, names, errors, changed };
}

const toolFile = (name, execute) =>
  `export default { name: '${name}', description: 'A tool', effects: [], parameters: { type: 'object' }, execute: ${execute} };`;
const write = { path: 'new.txt', content: 'x' };

describe('toolpack mcp', () => {
  it('lists and runs the built-in tools', async () => {
    const { client, call } = await host({ 'a.txt': 'first' });
    const { tools } = await client.listTools();
    const hintsOf = (wanted) => tools.find(({ name }) => name === wanted).annotations;
    expect(tools.filter(({ name }) => !/^[\w-]{1,64}$/.test(name))).toEqual([]);
    expect(hintsOf('fs_read_file')).toEqual({ readOnlyHint: true, openWorldHint: false });
    expect(hintsOf('http_post')).toEqual({ readOnlyHint: false, openWorldHint: true });
    for (const name of ['fs_read_file', 'fs.read_file'])
      expect(await call(name, { path: 'a.txt' })).toEqual({ text: 'first', isError: false });
    expect(await call('fs_read_file')).toEqual({ text: expect.stringContaining('Invalid arguments'), isError: true });
    expect((await failureOf(call('nothing'))).code).toBe(-32602);
  });

  it('applies policy and mode', async () => {
    const asking = await host({});
    expect(await asking.call('fs_write_file', write)).toEqual({
      text: expect.stringContaining('--yes'),
      isError: true,
    });
    const config = { policy: { rules: [{ tool: 'fs.delete_file', action: 'deny', reason: 'Never' }] } };
    const trusting = await host({ 'toolpack.config.json': config }, ['--yes'], () => ({ action: 'decline' }));
    expect((await trusting.call('fs_write_file', write)).isError).toBe(false);
    expect((await trusting.call('fs_delete_file', { path: write.path })).text).toContain('Never');
    const chatting = await host({}, ['--yes', '--mode', 'chat']);
    expect(await chatting.names()).not.toContain('fs_write_file');
    expect((await chatting.call('fs_write_file', write)).isError).toBe(true);
    expect([await readdir(asking.cwd), await readdir(chatting.cwd)]).toEqual([[], []]);
  });

  it("puts policy's questions to the host's user", async () => {
    const answer = ({ message }) => ({ action: message.includes('new.txt') ? 'accept' : 'decline', content: {} });
    const { call, cwd } = await host({}, [], answer);
    await call('fs_write_file', write);
    await call('fs_write_file', { ...write, path: 'other.txt' });
    expect(await readdir(cwd)).toEqual(['new.txt']);
  });

  it("announces a hot reload, and keeps a plugin's console out of the protocol", async () => {
    const files = {
      'toolpack.config.json': { plugins: ['./greet.ts'] },
      'greet.ts': toolFile('greet', '() => (console.log("noise"), "Hi")'),
    };
    const { call, names, cwd, errors, changed } = await host(files, ['--watch']);
    expect((await call('greet')).text).toBe('Hi');
    await writeFiles(cwd, { 'greet.ts': toolFile('greet', '() => "Hello"') });
    await changed;
    expect((await call('greet')).text).toBe('Hello');
    expect(await names()).toContain('greet');
    expect(errors).toEqual([]);
  });

  it("passes on another server's tools, images and list changes", async () => {
    const { client, call, names, changed } = await host({ 'toolpack.config.json': { mcpServers: { f: fixture } } }, [
      '--yes',
    ]);
    const image = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
    expect((await client.callTool({ name: 'mcp_f_reply', arguments: { content: [image] } })).content).toContainEqual(
      image,
    );
    await call('mcp_f_grow');
    await changed;
    expect(await names()).toContain('mcp_f_grown');
  });

  it('aborts a call that the host cancels', async () => {
    const wait = `async (_args, { signal }) => { const { writeFileSync } = await import('node:fs');
      writeFileSync('state', 'waiting'); await new Promise(() => (signal.onabort = () => writeFileSync('state', 'aborted'))); }`;
    const { call, cwd } = await host({ 'wait.ts': toolFile('wait', wait) }, ['--plugin', './wait.ts']);
    const reaches = (state) => eventually(async () => expect(await readFile(join(cwd, 'state'), 'utf8')).toBe(state));
    const stop = new AbortController();
    const waiting = failureOf(call('wait', {}, { signal: stop.signal }));
    await reaches('waiting');
    stop.abort();
    await waiting;
    await reaches('aborted');
  });

  it('answers what was piped in, and exits at the end of its input', async () => {
    const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })}\n`;
    const { code, stdout } = await toolpack(['mcp'], { cwd: await folder(), input });
    expect([code, JSON.parse(stdout).result.tools.length > 0]).toEqual([0, true]);
  });
});
