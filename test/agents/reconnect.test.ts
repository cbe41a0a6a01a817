import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { ConnectionError, TimeoutError } from 'toolpack-runtime';
import { calling, eventually, failureOf, folder, gate, tool } from '../support/runtime.js';
import { client, eventsOf, INTERRUPTED, lines, newAgent, nextEvent, relay, serve } from './support.js';

const words = Array.from({ length: 30 }, (_, index) => `w${index} `);
const asking = { policy: { effects: { undeclared: 'ask' } } };

async function throughRelay(script, options, clientOptions) {
  const served = await serve(script, options);
  const link = await relay(served.serverUrl);
  const agentx = await client({ serverUrl: link.serverUrl, ...clientOptions });
  return { ...served, link, agentx, ...(await newAgent(agentx)) };
}

describe('a lost connection', () => {
  it('loses and repeats nothing, wherever it is cut', async () => {
    const cuts = fc.array(fc.integer({ min: 1, max: 9000 }), { minLength: 3, maxLength: 8 });
    const property = fc.asyncProperty(cuts, async (budgets) => {
      let calls = 0;
      const script = ({ entries }) =>
        entries.at(-1).role === 'user' ? { text: words, ...calling('count') } : { text: words };
      const options = { customTools: [tool('count', () => ++calls)], ...asking };
      const { agentx, link, model, server, serverUrl } = await throughRelay(script, options);
      link.bytesUntilCut = () => budgets.shift() ?? Number.POSITIVE_INFINITY;
      link.cut();

      const { agentId } = await newAgent(agentx, { containerId: 'cut' });
      const witness = await client({ serverUrl });
      await witness.images.list();
      const [seen, truth] = [eventsOf(agentx), eventsOf(witness)];
      const answers = [];
      agentx.on('approval_request', ({ data }) =>
        answers.push(agentx.approvals.answer(agentId, data.approvalId, true)),
      );
      const presentation = await agentx.presentations.create(agentId);
      await Promise.all([agentx.sessions.send(agentId, 'One'), presentation.send('Two')]);
      await Promise.all(answers);

      expect(presentation.getState()).toEqual((await witness.presentations.create(agentId)).getState());
      expect([...seen]).toEqual([...truth]);
      expect(seen.text()).toBe(words.join('').repeat(4));
      expect([calls, model.requests.length, (await witness.images.list('cut')).records.length]).toEqual([2, 4, 1]);
      await Promise.all([agentx.dispose(), witness.dispose(), server.close()]);
    });
    await fc.assert(property, { seed: 8, numRuns: 12, endOnFailure: true });
  });

  it('leaves the turn running, and an interrupt still stops it', async () => {
    const { agentx, agentId, link } = await throughRelay(() => new Promise(() => {}), {}, { timeout: 5000 });
    const events = eventsOf(agentx);
    const running = nextEvent(agentx, 'message_start');
    const sent = agentx.sessions.send(agentId, 'Go');
    await running;
    link.cut();
    await eventually(() => expect(agentx.connected).toBe(false));
    await Promise.all([agentx.sessions.interrupt(agentId), sent]);
    expect(events.ofType('interrupted')).toEqual([{ reason: 'user' }]);
  });

  it('asks for fresh headers, and gives up when they are refused', async () => {
    const offered = [];
    let token = 0;
    const authenticate = ({ headers }) => (offered.push(headers['x-token']) < 3 ? { containers: ['app'] } : null);
    const headers = async () => ({ 'X-Token': String(++token) });
    const { agentx, link } = await throughRelay([], { authenticate }, { headers });
    link.cut();
    await agentx.containers.list();
    link.cut();
    expect((await failureOf(agentx.containers.list())).code).toBe('UNAUTHORISED');
    expect(offered).toEqual(['1', '2', '3']);
  });

  it('leaves each waiting message its own context, and sends it with fresh headers', async () => {
    let [user, token] = ['ada', 'old'];
    const authenticate = ({ headers }) => (headers.token === token ? { containers: ['app'] } : null);
    const script = ({ entries }) => (entries.at(-1).role === 'user' ? calling('who') : 'ok');
    const customTools = [tool('who', (_args, { session }) => session.context.user)];
    const identity = { headers: () => ({ token }), context: () => ({ user }) };
    const { agentx, agentId, link } = await throughRelay(script, { authenticate, customTools }, identity);
    const events = eventsOf(agentx);
    link.isDown = true;
    link.cut();
    await eventually(() => expect(agentx.connected).toBe(false));
    const sent = [];
    for (user of ['ada', 'bob', 'eve']) {
      sent.push(agentx.sessions.send(agentId, 'Who am I?'));
      await new Promise(setImmediate);
    }
    token = 'new';
    link.isDown = false;
    await Promise.all(sent);
    expect(events.ofType('tool_result').map(({ result }) => result)).toEqual(['ada', 'bob', 'eve']);
  });

  const repository = new Proxy({}, { get: () => async () => [] });
  const customPlatform = {
    containerRepository: repository,
    imageRepository: repository,
    sessionRepository: repository,
  };
  it.each([
    ['SQLite', {}],
    ['a custom platform', { customPlatform }],
  ])('ends in a resync when the missed events are gone, on %s', async (_name, store) => {
    const [reply, ended] = [gate(), gate()];
    const script = [() => reply.then(() => ({ text: words }))];
    const cwd = await folder({ 'toolpack.config.json': { server: { replayBytes: 2000 } } });
    const { agentx, agentId, link, serverUrl } = await throughRelay(script, { ...store, cwd });
    const witness = await client({ serverUrl });
    await witness.images.list();
    witness.on('turn_response', ended.open);
    const events = eventsOf(agentx);
    const presentation = await agentx.presentations.create(agentId);
    const running = nextEvent(agentx, 'message_start');
    const sent = presentation.send('Go');
    await running;
    link.isDown = true;
    link.cut();
    reply.open();
    await ended;
    link.isDown = false;
    await sent;
    expect([events.at(-1).type, events.text()]).toEqual(['resync', '']);
    expect(presentation.getState()).toMatchObject({
      status: 'idle',
      conversations: [{ role: 'user' }, { blocks: [{ content: words.join('') }] }],
    });
  });

  it('is noticed when it only falls silent', async () => {
    const options = { server: { heartbeatMs: 100 } };
    const { agentx, agentId, link } = await throughRelay(['Hello'], options, { timeout: 1500 });
    link.freeze();
    await agentx.sessions.send(agentId, 'Hi');
    expect(lines(await agentx.sessions.getMessages(agentId))).toEqual(['user: Hi', 'assistant: Hello']);
  });

  it('fails requests at their time limit, and at once without autoReconnect', async () => {
    const waiting = await throughRelay([], {}, { timeout: 1500 });
    waiting.link.isDown = true;
    waiting.link.cut();
    expect(await failureOf(waiting.agentx.containers.list())).toBeInstanceOf(TimeoutError);
    expect(await failureOf(client({ serverUrl: waiting.link.serverUrl }))).toBeInstanceOf(ConnectionError);

    const { agentx, agentId, link } = await throughRelay(() => new Promise(() => {}), {}, { autoReconnect: false });
    agentx.on('message_start', link.cut);
    expect(await failureOf(agentx.sessions.send(agentId, 'Go'))).toBeInstanceOf(ConnectionError);
  });
});

it('carries a turn over a restart of the server', async () => {
  const ran = [];
  const customTools = [tool('quick', () => ran.push('quick')), tool('hang', () => new Promise(() => ran.push('hang')))];
  const options = { customTools, dataPath: join(await folder(), 'agents.db') };
  const { agentx, agentId, link, server } = await throughRelay(
    [{ calls: [{ name: 'hang' }, { name: 'quick' }] }],
    options,
  );
  const presentation = await agentx.presentations.create(agentId);
  const finished = nextEvent(agentx, 'tool_result');
  const sent = [presentation.send('One'), agentx.sessions.send(agentId, 'Two')];
  await finished;
  await server.close();

  link.target = (await serve(['First', 'Second'], options)).serverUrl;
  await Promise.all(sent);
  expect(ran).toEqual(['hang', 'quick']);
  expect(lines(await agentx.sessions.getMessages(agentId))).toEqual([
    'user: One',
    'assistant: <hang> <quick>',
    INTERRUPTED,
    'quick -> 2',
    'assistant: First',
    'user: Two',
    'assistant: Second',
  ]);
  expect(presentation.getState()).toEqual((await agentx.presentations.create(agentId)).getState());
});

it('gives up on a turn that is cut short again and again', async () => {
  const options = { dataPath: join(await folder(), 'agents.db') };
  const never = () => new Promise(() => {});
  const { agentx, agentId, link, ...first } = await throughRelay(never, options);
  const failure = failureOf(agentx.sessions.send(agentId, 'Go'));
  for (let served = first, start = 1; start <= 5; start++) {
    await eventually(() => expect(served.model.requests).toHaveLength(1));
    await served.server.close();
    served = await serve(never, options);
    link.target = served.serverUrl;
  }
  expect((await failure).code).toBe('TURN_GIVEN_UP');
});
