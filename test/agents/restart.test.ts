import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { calling, eventually, failureOf, folder, gate, plugin, tool } from '../support/runtime.js';
import { notesIn, openDesk } from './desk.js';
import { client, eventsOf, lines, MODES, newAgent, nextEvent, relay, serve } from './support.js';

const NEVER_RAN = 'This call was interrupted before it ran.';
const refund = tool('refund', () => 'paid', { needsApproval: true });

/** Sends the messages, and stops the runtime once it has asked that many questions. */
async function stopAtQuestion(agentx, texts = ['Refund me'], count = 1) {
  const { agentId } = await newAgent(agentx);
  const asked = [];
  agentx.on('approval_request', ({ data }) => asked.push(data));
  for (const text of texts) agentx.sessions.send(agentId, text).catch(() => {});
  await eventually(async () => {
    expect(asked).toHaveLength(count);
    expect(lines(await agentx.sessions.getMessages(agentId))).toContain(`user: ${texts.at(-1)}`);
  });
  await agentx.dispose();
  return { agentId, asked, approvalId: asked[0].approvalId };
}

async function answerAndWait(agentx, agentId, ...answer) {
  const ended = nextEvent(agentx, 'turn_response');
  await agentx.approvals.answer(agentId, ...answer);
  await ended;
  return lines(await agentx.sessions.getMessages(agentId));
}

/** Opens runtimes on one store, one after the other. */
async function sameStore(options) {
  const cwd = await folder();
  const open = async (script, more) => MODES.local(script, { cwd, dataPath: 'agents.db', ...options, ...more });
  return Object.assign(open, { cwd });
}

describe('a question that was open at a restart', () => {
  async function parked(texts, options) {
    const cwd = await folder();
    const stopped = await stopAtQuestion(await openDesk(cwd, 'agents.db', options), texts);
    const reopen = (more) => openDesk(cwd, 'agents.db', more);
    return { ...stopped, cwd, reopen };
  }

  it('is listed, and its answer goes on with the turn and the messages behind it', async () => {
    const days = 20 * 86_400_000;
    const { agentId, asked, approvalId, cwd, reopen } = await parked(['Refund me', 'Thanks'], {
      agents: { approvalTimeoutMs: days },
    });
    const agentx = await reopen();
    expect(asked[0].expiresAt - Date.now()).toBeGreaterThan(days - 600_000);
    expect(await agentx.approvals.list(agentId)).toEqual(asked);
    const presentation = await agentx.presentations.create(agentId);
    expect(presentation.getState()).toMatchObject({ status: 'executing', approvals: asked });

    const events = eventsOf(agentx);
    await agentx.approvals.answer(agentId, approvalId, true);
    await eventually(() => expect(events.ofType('turn_response')).toHaveLength(2));
    expect(lines(await agentx.sessions.getMessages(agentId)).slice(4)).toEqual([
      ...['book -> book done', 'refund -> refund done', 'mail -> mail done', 'assistant: billing here'],
      ...['user: Thanks', 'assistant: billing here'],
    ]);
    expect(notesIn(cwd)).toEqual(['ran book', 'ran refund', 'ran mail', '']);
    expect([events.ofType('approval_request'), events.ofType('approval_resolved')]).toEqual([
      [],
      [{ approvalId, approved: true }],
    ]);
    const fresh = await agentx.presentations.create(agentId);
    await eventually(() => expect(presentation.getState()).toEqual(fresh.getState()));
  });

  it('is put again for a new message, which waits, through any number of restarts', async () => {
    const { agentId, asked, approvalId, reopen } = await parked();
    for (let restart = 0; restart < 7; restart++) {
      const agentx = await reopen();
      const events = eventsOf(agentx);
      agentx.sessions.send(agentId, 'Well?').catch(() => {});
      await eventually(() => expect(events.ofType('approval_request')).toEqual([{ ...asked[0], isRepeated: true }]));
      await agentx.dispose();
    }
    expect(await answerAndWait(await reopen(), agentId, approvalId, true)).toContain('refund -> refund done');
  });

  it.each([
    [
      'a message that declines it',
      (agentx, id) => agentx.sessions.send(id, 'No', { declineApprovals: true }),
      /was denied. The user sent/,
    ],
    ['an interrupt', (agentx, id) => agentx.sessions.interrupt(id), NEVER_RAN],
  ])('is ended by %s', async (_what, end, result) => {
    const { agentId, approvalId, cwd, reopen } = await parked();
    const agentx = await reopen();
    await end(agentx, agentId);
    expect(lines(await agentx.sessions.getMessages(agentId)).slice(5, 7)).toEqual([
      expect.stringMatching(result),
      `mail -> ${NEVER_RAN}`,
    ]);
    expect((await failureOf(agentx.approvals.answer(agentId, approvalId, true))).code).toBe('NOT_FOUND');
    expect([await agentx.approvals.list(agentId), notesIn(cwd)]).toEqual([[], ['ran book', '']]);
  });

  it('runs out at its own time, also while nothing runs', async () => {
    const { agentId, approvalId, reopen } = await parked(undefined, { agents: { approvalTimeoutMs: 3000 } });
    const agentx = await reopen();
    await eventually(async () => expect(await agentx.approvals.list(agentId)).toEqual([]));
    expect((await failureOf(agentx.approvals.answer(agentId, approvalId, true))).code).toBe('NOT_FOUND');
    await agentx.sessions.send(agentId, 'Hello');
    expect(lines(await agentx.sessions.getMessages(agentId))).toContain(`refund -> ${NEVER_RAN}`);
  });

  it('meets the guards again, and keeps its no when the tool no longer asks', async () => {
    for (const [approved, now, result] of [
      [true, { policy: { rules: [{ tool: 'refund', action: 'deny' }] } }, /denied.*policy/],
      [false, { customTools: [tool('refund')] }, /denied. Too much/],
    ]) {
      const open = await sameStore({ customTools: [refund] });
      const { agentId, approvalId } = await stopAtQuestion((await open([calling('refund')])).agentx);
      const { agentx } = await open(['Sorry'], now);
      expect((await answerAndWait(agentx, agentId, approvalId, approved, 'Too much'))[2]).toMatch(result);
    }
  });

  it('is answered apart from the others of its round, and beside a call that was running', async () => {
    const open = await sameStore({ customTools: [refund, tool('hang', () => gate())] });
    const calls = [{ name: 'refund' }, { name: 'hang' }, { name: 'refund' }];
    const { agentId, asked } = await stopAtQuestion((await open([{ calls }])).agentx, undefined, 2);
    const { agentx } = await open(['Done']);
    const paid = nextEvent(agentx, 'tool_result');
    await agentx.approvals.answer(agentId, asked[1].approvalId, true);
    expect([(await paid).data.result, await agentx.approvals.list(agentId)]).toEqual(['paid', [asked[0]]]);
    expect((await answerAndWait(agentx, agentId, asked[0].approvalId, false)).slice(2)).toEqual([
      expect.stringMatching(/was denied/),
      expect.stringMatching(/^hang -> .*may or may not/),
      'refund -> paid',
      'assistant: Done',
    ]);
  });

  it("is a sub-agent's: its answer holds once for the same call", async () => {
    const open = await sameStore({ customTools: [refund], plugins: ['task-tools'] });
    const work = [calling('Task', { description: 'Pay', prompt: 'Pay' }), calling('refund', { amount: 5 })];
    const { agentId, approvalId } = await stopAtQuestion((await open(work)).agentx);
    const { agentx, model } = await open([...work, calling('refund', { amount: 5 }), 'Report', 'Done']);
    const askedAgain = nextEvent(agentx, 'approval_request');
    await agentx.approvals.answer(agentId, approvalId, true);
    const again = (await askedAgain).data;
    expect([again.approvalId === approvalId, model.requests.at(-1).entries.at(-1).content]).toEqual([false, 'paid']);
  });

  it('is about a plan, or a call in one of its steps', async () => {
    const workflow = { planning: { enabled: true, requireApproval: true }, steps: { enabled: true } };
    const open = await sameStore({
      customTools: [refund],
      defaultMode: 'agent',
      modeOverrides: { agent: { workflow } },
    });
    const plan = calling('submit_plan', {
      summary: 'Pay',
      steps: [{ description: 'Refund' }, { description: 'Tell' }],
    });
    const { agentId, asked, approvalId } = await stopAtQuestion((await open([plan])).agentx, [
      'Run the refund and tell me',
    ]);
    const second = (await open([plan, calling('refund')])).agentx;
    const next = nextEvent(second, 'approval_request');
    await second.approvals.answer(agentId, approvalId, true);
    const { data } = await next;
    expect([asked[0].kind, data.toolName]).toEqual(['plan', 'refund']);
    await second.dispose();
    const third = (await open(() => 'Paid')).agentx;
    expect(await answerAndWait(third, agentId, data.approvalId, true)).toContain('refund -> paid');
  });

  it('lets the client that sent the message go on waiting', async () => {
    const options = { customTools: [refund], dataPath: join(await folder(), 'agents.db') };
    const first = await serve([calling('refund')], options);
    const link = await relay(first.serverUrl);
    const agentx = await client({ serverUrl: link.serverUrl });
    const { agentId } = await newAgent(agentx);
    const asked = nextEvent(agentx, 'approval_request');
    const sent = agentx.sessions.send(agentId, 'Refund me');
    const { approvalId } = (await asked).data;
    await first.server.close();
    link.target = (await serve(['Done'], options)).serverUrl;
    await Promise.all([agentx.approvals.answer(agentId, approvalId, true), sent]);
    expect(lines(await agentx.sessions.getMessages(agentId)).slice(2)).toEqual(['refund -> paid', 'assistant: Done']);
  });
});

it('goes back to the default mode when the one that it was handed to is gone', async () => {
  const cwd = await folder();
  const first = await openDesk(cwd, 'agents.db', { approve: () => true });
  const { agentId } = await newAgent(first);
  const events = eventsOf(first);
  await first.sessions.send(agentId, 'Refund me');
  expect(events.ofType('handoff')).toEqual([{ from: 'triage', to: 'billing' }]);
  await first.dispose();
  const agentx = await openDesk(cwd, 'agents.db', {
    customModes: [{ name: 'triage', displayName: 'T', systemPrompt: 'triage' }],
  });
  await agentx.sessions.send(agentId, 'Hello');
  expect(lines(await agentx.sessions.getMessages(agentId)).at(-1)).toBe('assistant: triage here');
});

describe('a live object in the context', () => {
  class Pool {
    options = { password: 'hunter2-hunter2' };
  }
  const circle = {};
  circle.self = circle;

  it('reaches the tools as it is, and is not stored', async () => {
    const live = {
      pool: new Pool(),
      shop: { key: 'hunter2', pay() {} },
      nested: [{ pool: new Pool() }],
      circle,
      big: 1n,
    };
    const seen = [];
    const open = await sameStore({ customTools: [tool('look', (_args, { context }) => void seen.push(context))] });
    const { agentx } = await open([calling('look'), 'ok'], {
      context: { ...live, user: 'customer-7', at: new Date(0) },
    });
    await agentx.sessions.send((await newAgent(agentx)).agentId, 'Go');
    await agentx.dispose();
    for (const [name, value] of Object.entries(live)) expect(seen[0][name]).toBe(value);
    expect([seen[0].user, seen[0].at]).toEqual(['customer-7', '1970-01-01T00:00:00.000Z']);
    const stored = (await Promise.all((await readdir(open.cwd)).map((file) => readFile(join(open.cwd, file))))).join();
    expect([stored.includes('customer-7'), stored.includes('hunter2')]).toEqual([true, false]);
  });

  it("comes from whoever answers after a restart, while the stored fields stay the sender's", async () => {
    const execute = (_args, { context }) => context.pay(context.user);
    const open = await sameStore({ customTools: [{ ...refund, execute }] });
    const first = await open([calling('refund')], { context: { user: 'ada', pay() {} } });
    const { agentId, approvalId } = await stopAtQuestion(first.agentx);

    const { agentx: without } = await open([]);
    await expect(without.approvals.answer(agentId, approvalId, true)).rejects.toThrow(
      '"context.pay" is not plain JSON',
    );
    await without.dispose();
    const { agentx } = await open(['Done'], { context: () => ({ user: 'manager', pay: (user) => `paid ${user}` }) });
    expect(await answerAndWait(agentx, agentId, approvalId, true)).toContain('refund -> paid ada');
  });

  it('fails the tool that reads it by name, if the turn went on without it', async () => {
    const open = await sameStore({ customTools: [refund, tool('look', (_args, { context }) => typeof context.pool)] });
    const first = await open([calling('refund')], { context: { pool: new Pool() } });
    const { agentId, approvalId } = await stopAtQuestion(first.agentx);
    const { agentx } = await open([calling('look'), 'Done']);
    expect((await answerAndWait(agentx, agentId, approvalId, false))[4]).toMatch(
      'look -> "context.pool" is not plain JSON',
    );
  });

  it('is refused by name on its way to a server, whose own authenticate may give one', async () => {
    const pool = new Pool();
    const customTools = [tool('look', (_args, { context }) => context.pool === pool)];
    const authenticate = () => ({ containers: '*', context: { pool } });
    const { serverUrl } = await serve([calling('look'), 'ok'], { customTools, authenticate });
    await expect(client({ serverUrl, context: { user: 'ada', pool } })).rejects.toThrow(
      '"context.pool" is not plain JSON',
    );
    const agentx = await client({ serverUrl });
    const { agentId } = await newAgent(agentx);
    await agentx.sessions.send(agentId, 'Go');
    expect(lines(await agentx.sessions.getMessages(agentId))).toContain('look -> true');
  });
});

it.each(['local', 'remote'])('has plugins that change between the turns of a %s agent', async (mode) => {
  const script = [calling('late'), 'ok', calling('late'), 'ok'];
  const served = mode === 'remote' && (await serve(script));
  const agentx = served ? await client({ serverUrl: served.serverUrl }) : (await MODES.local(script)).agentx;
  const { plugins } = served ? served.server : agentx;
  const { agentId } = await newAgent(agentx);
  const events = eventsOf(agentx);
  await plugins.load(plugin('late', (ctx) => ctx.add('tools', tool('late'))));
  await agentx.sessions.send(agentId, 'Go');
  await plugins.unload('late');
  await agentx.sessions.send(agentId, 'Again');
  expect(events.ofType('tool_result').map(({ isError }) => isError)).toEqual([false, true]);
  if (served) expect((await failureOf(agentx.plugins.load('late'))).code).toBe('USAGE');
});
