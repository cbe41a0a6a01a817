import { execFileSync } from 'node:child_process';
import { symlink, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { mock } from '../providers/support.js';
import { pdfOf } from '../support/pdf.js';
import { failureOf, folder } from '../support/runtime.js';
import { client, MODES, newAgent, serve } from './support.js';

const at = (path) => [{ type: 'file', file: { path } }];

it('sends the PDF at a path natively, and keeps it as it was then', async () => {
  const [cwd, server] = [await folder({ 'bill.pdf': pdfOf('Total 120') }), await mock('anthropic', ['Read', 'Again'])];
  const { agentx } = await MODES.local(undefined, { cwd, providers: { it: server.provider } });
  const { agentId } = await newAgent(agentx);
  await agentx.sessions.send(agentId, at('bill.pdf'));
  await writeFile(join(cwd, 'bill.pdf'), 'changed');
  await agentx.sessions.send(agentId, 'And now?');
  const document = { type: 'document', source: { data: pdfOf('Total 120').toString('base64') } };
  expect(server.requests.map(({ body }) => body.messages[0].content[0])).toMatchObject([document, document]);
});

it('reads a local path only where the file tools may', async () => {
  const [allowed, other] = [await folder({ 'a.txt': 'allowed' }), await folder({ 'a.txt': 'private' })];
  const { agentx, model } = await MODES.local(['Read'], { security: { allowedPaths: [allowed] } });
  const { agentId } = await newAgent(agentx);
  await agentx.sessions.send(agentId, at(join(allowed, 'a.txt')));
  expect(model.requests[0].entries[0].content).toEqual([{ type: 'text', text: '[a.txt]\nallowed' }]);
  expect((await failureOf(agentx.sessions.send(agentId, at(join(other, 'a.txt'))))).code).toBe(
    'PATH_OUTSIDE_WORKSPACE',
  );
});

it("reads for a tenant only ordinary files of the tenant's own workspace", async () => {
  const own = '.toolpack/workspaces/app';
  const cwd = await folder({
    'server.txt': 'private',
    'shared/a.txt': 'private',
    '.toolpack/workspaces/other/a.txt': 'private',
    [`${own}/..mine.txt`]: 'mine',
    [`${own}/big.txt`]: '',
  });
  await symlink(join(cwd, 'server.txt'), join(cwd, own, 'link.txt'));
  await symlink(join(cwd, 'shared'), join(cwd, own, 'linked'));
  await truncate(join(cwd, own, 'big.txt'), 11 * 1024 * 1024);
  execFileSync('mkfifo', [join(cwd, own, 'pipe')]);
  const { serverUrl, model } = await serve(['Read'], { cwd, security: { allowedPaths: ['shared'] } });
  const agentx = await client({ serverUrl });
  const { agentId } = await newAgent(agentx);
  const refusalOf = (content) => failureOf(agentx.sessions.send(agentId, content));

  for (const path of [
    '../../../server.txt',
    '../../../shared/a.txt',
    '../other/a.txt',
    '../missing',
    'link.txt',
    'linked/a.txt',
    'a\0',
  ]) {
    const { code, message } = await refusalOf(at(path));
    expect([path, code, message.includes(cwd)]).toEqual([path, 'PATH_OUTSIDE_WORKSPACE', false]);
  }
  expect((await refusalOf(at(join(cwd, 'server.txt')))).code).toBe('PATH_OUTSIDE_WORKSPACE');
  for (const path of ['missing', '.', 'pipe']) expect((await refusalOf(at(path))).message).toMatch('There is no file');
  expect((await refusalOf([...at('big.txt'), ...at('big.txt')])).message).toMatch('larger than 20 MB');
  expect(await agentx.sessions.getMessages(agentId)).toEqual([]);

  await agentx.sessions.send(agentId, at('..mine.txt'));
  expect(model.requests[0].entries[0].content).toEqual([{ type: 'text', text: '[..mine.txt]\nmine' }]);
});
