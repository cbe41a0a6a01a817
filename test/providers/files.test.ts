import { expect, it } from '@jest/globals';
import { pdfOf } from '../support/pdf.js';
import { failureOf, folder } from '../support/runtime.js';
import { connect, PNG, user } from './support.js';

const PDF = Buffer.from(pdfOf('Invoice 4711'));
const BASE64 = PDF.toString('base64');
const file = (given) => ({ type: 'file', file: given });
const asking = (...files) => ({ messages: [user([{ type: 'text', text: 'Read it' }, ...files.map(file)])] });

it.each(
  [
    [
      'openai (responses)',
      `{"type":"input_file","filename":"bill.pdf","file_data":"data:application/pdf;base64,${BASE64}"}`,
    ],
    [
      'openai (chat)',
      `{"type":"file","file":{"filename":"bill.pdf","file_data":"data:application/pdf;base64,${BASE64}"}}`,
    ],
    [
      'anthropic',
      `"type":"document","title":"bill.pdf","source":{"type":"base64","media_type":"application/pdf","data":"${BASE64}"}`,
    ],
    ['gemini', `{"inlineData":{"mimeType":"application/pdf","data":"${BASE64}"}}`],
    ['ollama', '[bill.pdf]\\nInvoice 4711'],
    ['deepseek', '[bill.pdf]\\nInvoice 4711'],
  ].map(([target, form]) => ({ target, form })),
)('$target is given a PDF in the form that it takes', async ({ target, form }) => {
  const { sdk, sent } = await connect(target, ['Read'], { cwd: await folder({ 'bill.pdf': PDF }) });
  const named = { mimeType: 'application/pdf', name: 'bill.pdf' };
  await sdk.generate(asking({ path: 'bill.pdf' }, { data: BASE64, ...named }, { data: new Uint8Array(PDF), ...named }));
  expect(sent().split(form)).toHaveLength(4);
});

it('sends the text of a PDF that the server refuses', async () => {
  const script = [{ failure: { status: 400, message: 'A maximum of 100 pages may be provided.' } }, 'Read'];
  const { sdk, sent } = await connect('anthropic', script);
  await sdk.generate(asking({ data: BASE64, mimeType: 'application/pdf' }));
  expect(sent()).toContain('Invoice 4711');
});

it.each([
  ['UTF-8', Buffer.from('größe,1')],
  ['UTF-8 with a BOM', Buffer.from('\ufeffgröße,1')],
  ['UTF-16', Buffer.from('\ufeffgröße,1', 'utf16le')],
])('sends a text file in %s, and an image, as what they are', async (_, bytes) => {
  const cwd = await folder({ 'a.CSV': bytes, 'dot.pdf': Buffer.from(PNG, 'base64') });
  const { sdk, sent } = await connect('anthropic', ['Read'], { cwd });
  await sdk.generate(asking({ path: 'a.CSV' }, { path: 'dot.pdf' }));
  expect(sent()).toMatch(/"\[a.CSV\]\\ngröße,1".*"image\/png"/);
});

it.each([
  ['gone.pdf', 'ENOENT'],
  ['a.zip', 'It is not a PDF'],
])('refuses %s in a new message, and goes on when it is in an old one', async (path, reason) => {
  const { sdk, server, sent } = await connect('anthropic', ['Fine'], {
    cwd: await folder({ 'a.zip': Buffer.from('PK\0\0') }),
  });
  const { messages } = asking({ path });
  expect([(await failureOf(sdk.generate({ messages }))).message, server.requests]).toEqual([
    expect.stringContaining(reason),
    [],
  ]);
  await sdk.generate({ messages: [...messages, user('Never mind')] });
  expect(sent()).toContain(`Cannot use the file ${path}`);
});

it.each([
  [user([file({ data: BASE64 })]), 'messages[0].content[0]'],
  [{ role: 'system', content: [file({ path: 'a.pdf' })] }, 'only a user message'],
])('refuses the message %#', async (message, reason) => {
  const { sdk } = await connect('anthropic', []);
  expect((await failureOf(sdk.generate({ messages: [message] }))).message).toContain(reason);
});
