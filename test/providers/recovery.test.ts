import { deflateSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Context, lemmy } from '../../sdk/lemmy/index.js';
import { client, isolated, newAgent } from '../agents/support.js';
import { afterTest, calling, failureOf, folder, start, tool } from '../support/runtime.js';
import { connect, mock, PNG, user } from './support.js';

const WIRE_FORMATS = ['openai (responses)', 'openai (chat)', 'anthropic', 'gemini', 'ollama'];

/** A PNG's header says its size, and the rest makes it differ from others. */
function png(width, height, salt = '') {
  const bytes = Buffer.from(PNG, 'base64');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return Buffer.concat([bytes, deflateSync(salt)]).toString('base64');
}
const DAMAGED = btoa('not an image at all');
const image = (data) => ({ type: 'image_data', image_data: { data, mimeType: 'image/png' } });
const assistant = (content) => ({ role: 'assistant', content });
const refuse = (message) => ({ failure: { status: 400, message } });
const chat = (count) =>
  Array.from({ length: count }, (_, n) => (n % 2 ? assistant : user)(`Message ${n}. ${'word '.repeat(80)}`));

describe.each(WIRE_FORMATS)('%s', (target) => {
  it('answers the next turn wherever a refused part lies, and leaves out only that part', async () => {
    // It gives no hint of what it dislikes.
    const { sdk, server, sent } = await connect(target, ({ body }) =>
      JSON.stringify(body).includes('POISON') ? refuse('Nope.') : 'Fine',
    );
    const kinds = ['user', 'system', 'assistant', 'arguments', 'result', 'image', 'result image'];
    let serial = 0;
    const messagesOf = (kind, word) => {
      const id = `call_${serial++}`;
      const picture = image(word.startsWith('POISON') ? DAMAGED : png(1, 1, id));
      const round = (args, content) => [
        {
          role: 'assistant',
          content: null,
          tool_calls: [{ id, type: 'function', function: { name: 'look', arguments: JSON.stringify(args) } }],
        },
        { role: 'tool', tool_call_id: id, content },
      ];
      const label = { type: 'text', text: word.replace('POISON', 'beside') };
      if (kind === 'arguments') return round({ word }, 'Seen');
      if (kind === 'result') return round({}, word);
      if (kind === 'result image') return round({}, [label, picture]);
      return [kind === 'image' ? user([label, picture]) : { role: kind, content: word }];
    };
    const property = fc.asyncProperty(
      fc.array(fc.constantFrom(...kinds), { minLength: 1, maxLength: 9 }),
      fc.nat(),
      async (history, place) => {
        const words = history.map(
          (_, index) => `${index === place % history.length ? 'POISON' : 'innocent'}-${serial++}-`,
        );
        const messages = [
          user('Hello'),
          ...history.flatMap((kind, index) => messagesOf(kind, words[index])),
          user('And now?'),
        ];
        const before = JSON.stringify(messages);
        expect((await sdk.generate({ messages })).content).toBe('Fine');
        for (const word of words.filter((one) => one.startsWith('innocent'))) expect(sent()).toContain(word);
        expect(sent()).toMatch(/left out/i);
        expect(JSON.stringify(messages)).toBe(before);

        const count = server.requests.length;
        await sdk.generate({ messages: [...JSON.parse(before), assistant('Fine'), user('Again')] });
        expect(server.requests).toHaveLength(count + 1);
      },
    );
    await fc.assert(property, { seed: 17, numRuns: Number(process.env.TOOLPACK_PROPERTY_RUNS ?? 15) });
  });
});

describe('images', () => {
  const reading = calling('fs.read_file', { path: 'tall.png' });
  const workspace = () => folder({ 'tall.png': Buffer.from(png(40, 9000), 'base64') });

  it('goes on in the same turn after the model has read one that is too tall, and keeps the others', async () => {
    const { sdk, server, sent } = await connect('anthropic', [reading, 'Too tall', 'Yes'], {
      cwd: await workspace(),
      tools: true,
    });
    const question = user([{ type: 'text', text: 'Compare' }, image(PNG)]);
    const { content, messages } = await sdk.generate({ messages: [question] });
    expect(content).toBe('Too tall');
    expect(JSON.stringify(messages)).toContain(png(40, 9000));
    await sdk.generate({ messages: [question, ...messages, user('Sure?')] });
    expect([sent().includes(PNG), sent().includes(png(40, 9000)), server.refusals.length]).toEqual([true, false, 1]);
  });

  it('leaves out only the large ones once there are over twenty', async () => {
    const images = Array.from({ length: 22 }, (_, n) => png(n < 5 ? 2500 : 100, 100, `${n}`));
    const { sdk, sent } = await connect('anthropic', ['Yes']);
    await sdk.generate({ messages: [user(images.map(image)), assistant('Seen'), user('Sure?')] });
    expect(images.filter((data) => sent().includes(data))).toEqual(images.slice(5));
  });

  it.each([
    [400, 'mock does not support image input.'],
    [404, 'No endpoints found that support image input'],
    [500, 'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj'],
    [422, 'Ungültige Anfrage'],
  ])('leaves them all out for a model that answers %i: %s', async (status, message) => {
    const { sdk } = await connect('xai', ({ body }) =>
      JSON.stringify(body).includes('image_url') ? { failure: { status, message } } : 'Fine',
    );
    const messages = [
      user(Array.from({ length: 40 }, (_, n) => image(png(1, 1, `${n}`)))),
      assistant('Seen'),
      user('Sure?'),
    ];
    expect((await sdk.generate({ messages })).content).toBe('Fine');
  });

  it('reports one that has just been sent, and goes on without it afterwards', async () => {
    const { sdk } = await connect('gemini', ['Fine']);
    const messages = [user([image(DAMAGED)])];
    expect((await failureOf(sdk.generate({ messages }))).message).toContain('Could not process image');
    expect((await sdk.generate({ messages: [...messages, user('Never mind')] })).content).toBe('Fine');
  });

  it('goes on when the file of an older one has been deleted', async () => {
    const { sdk } = await connect('anthropic', ['Fine']);
    const messages = [
      user([{ type: 'image_file', image_file: { path: 'gone.png' } }]),
      assistant('Seen'),
      user('And?'),
    ];
    expect((await sdk.generate({ messages })).content).toBe('Fine');
  });

  it("does the same for lemmy, and leaves the context's history whole", async () => {
    const { baseUrl: baseURL, apiKey } = (await mock('anthropic', ['Fine'])).provider;
    const context = new Context();
    afterTest(() => context.close());
    const attachments = [{ type: 'image', data: png(40, 9000), mimeType: 'image/png' }];
    context.addMessage({ role: 'user', content: 'Look', attachments, timestamp: new Date() });
    const result = await lemmy.anthropic({ baseURL, apiKey }).ask('Well?', { context });
    expect([result.message.content, context.messages[0].attachments]).toEqual(['Fine', attachments]);
  });

  it('does the same for an agent, and leaves its stored history whole', async () => {
    const { provider } = await mock('anthropic', ['Fine']);
    const agentx = await client((await isolated(undefined, { providers: { it: provider } })).config);
    const { agentId } = await newAgent(agentx);
    await failureOf(agentx.sessions.send(agentId, [{ type: 'image', data: png(40, 9000), mediaType: 'image/png' }]));
    await agentx.sessions.send(agentId, 'Well?');
    expect(JSON.stringify(await agentx.sessions.getMessages(agentId))).toMatch(/"image".*Fine/);
  });
});

it('drops reasoning that the server no longer accepts, and keeps what was said', async () => {
  const { sdk, sent } = await connect('anthropic', [{ reasoning: 'Private', text: 'Hello there' }, 'Fine']);
  const { messages } = await sdk.generate('Hi');
  const altered = JSON.parse(JSON.stringify(messages).replace('Private', 'Edited'));
  expect((await sdk.generate({ messages: [user('Hi'), ...altered, user('And?')] })).content).toBe('Fine');
  expect([sent().includes('Edited'), sent().includes('Hello there')]).toEqual([false, true]);
});

it('goes on in the same turn when a content filter refuses a result', async () => {
  const script = ({ body }) => {
    const text = JSON.stringify(body);
    if (text.includes('RUDE')) return refuse('The prompt triggered the content management policy.');
    return body.messages.length === 1 && text.includes('Fetch') ? calling('page') : 'Blocked';
  };
  const { sdk } = await connect('xai', script, { customTools: [tool('page', () => 'RUDE')] });
  expect((await sdk.generate('Fetch')).content).toBe('Blocked');
});

it('puts a turn between two of the user for a template that insists', async () => {
  const script = ({ body }) =>
    /user,user/.test(body.messages.map(({ role }) => role).join())
      ? { failure: { status: 500, message: 'Conversation roles must alternate user/assistant' } }
      : 'Fine';
  const { sdk, sent } = await connect('xai', script);
  await sdk.generate({ messages: [user('One'), user('Two')] });
  expect(sent()).toMatch(/One.*Two/);
});

it('tells calls in prose to a server that takes none', async () => {
  const { sdk, sent } = await connect('xai', ({ body }) =>
    body.messages.some(({ role }) => role === 'tool') ? refuse('No.') : 'Fine',
  );
  const round = (n) => [
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: `c${n}`, type: 'function', function: { name: 'look', arguments: `{"at":${n}}` } }],
    },
    { role: 'tool', tool_call_id: `c${n}`, content: `Saw ${n}` },
  ];
  await sdk.generate({ messages: [user('Go'), ...[1, 2, 3, 4, 5].flatMap(round), user('And?')] });
  expect(sent().match(/Called look|Saw \d/g)).toHaveLength(10);
});

it('gives up after one more request when the history is not the cause', async () => {
  const { sdk, server } = await connect('xai', () => refuse('Unknown parameter: foo.'));
  expect((await failureOf(sdk.generate({ messages: chat(31) }))).message).toContain('Unknown parameter');
  expect(server.requests).toHaveLength(2);
});

it('reports a refusal of what has just been said, however long the history', async () => {
  const { sdk } = await connect('xai', ({ body }) =>
    JSON.stringify(body).includes('POISON') ? refuse('Nope.') : 'Fine',
  );
  expect((await failureOf(sdk.generate({ messages: [...chat(10), user('POISON')] }))).message).toContain('Nope.');
});

describe('an overflow', () => {
  const upTo =
    (bytes, message) =>
    ({ body }) =>
      JSON.stringify(body).length > bytes ? refuse(message) : 'Fine';

  it.each(['You have gone over the token limit of this model.', 'Die Anfrage ist zu lang (14000).'])(
    'leads to compaction when it reads: %s',
    async (message) => {
      const { sdk, sent } = await connect('xai', upTo(5000, message));
      expect((await sdk.generate({ messages: chat(31) })).content).toBe('Fine');
      expect(sent()).toMatch(/replaced by these notes.*Message 30/);
    },
  );

  it('is summarised though the old part holds something that is refused', async () => {
    const script = ({ body }) => (JSON.stringify(body).includes('POISON') ? refuse('Nope.') : 'Fine');
    const { provider } = await mock('xai', script);
    const sdk = await start({ providers: { it: { ...provider, contextWindow: 3000 } } });
    expect((await sdk.generate({ messages: [...chat(4), user('POISON'), ...chat(31)] })).content).toBe('Fine');
  });
});
