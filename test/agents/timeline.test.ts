import { describe, expect, it } from '@jest/globals';
import { RateLimitError } from 'toolpack-runtime';
import { sumUsage } from 'toolpack-runtime/plugin';
import { calling, folder, gate, tool } from '../support/runtime.js';
import { eventsOf, MODES, newAgent, nextEvent } from './support.js';

const used = (inputTokens, reply) => ({ ...reply, usage: { inputTokens, outputTokens: 1, cost: inputTokens / 1024 } });
const rowsOf = ({ spans }) =>
  spans
    .filter(({ name }) => name !== 'queue')
    .map(({ kind, name, purpose, usage, ending }) =>
      [kind === 'model' ? purpose : name, usage?.inputTokens, ending].filter(Boolean).join(' '),
    );
const plan = calling('submit_plan', { summary: 'Two', steps: [{ description: 'Work' }, { description: 'Tell' }] });

/** A reply that never comes, and a promise for when it is asked for. */
function stalled() {
  const asked = gate();
  return { asked, reply: () => new Promise(() => asked.open()) };
}

async function open(script, options) {
  const { agentx } = await MODES.local(script, options);
  const { agentId } = await newAgent(agentx);
  return {
    agentx,
    agentId,
    events: eventsOf(agentx),
    send: (text) => agentx.sessions.send(agentId, text).catch(() => {}),
  };
}

/** The last turn, whose rows must add up to the total that its end gave. */
async function lastOf({ agentx, agentId }) {
  const [timeline] = await agentx.sessions.getTimeline(agentId, 1);
  const { usage } = (await agentx.sessions.getTurns(agentId)).at(-1);
  expect(sumUsage(timeline.spans.flatMap((span) => span.usage ?? []))).toEqual(usage);
  expect(timeline.usage).toEqual(usage);
  for (const { startedAt, duration = 0 } of timeline.spans) {
    expect(startedAt + 1).toBeGreaterThanOrEqual(timeline.startedAt);
    expect(startedAt + duration).toBeLessThanOrEqual(timeline.startedAt + timeline.duration + 1);
  }
  return timeline;
}

describe("a turn's timeline", () => {
  it('has a row for planning, each step, a sub-agent, a retry and its wait', async () => {
    const script = [
      used(1, plan),
      { error: new RateLimitError('Slow down', 0.01) },
      used(2, calling('Task', { description: 'job', prompt: 'Do it' })),
      used(4, { text: 'Report' }),
      used(8, { text: 'Worked' }),
      used(16, { text: 'Told' }),
    ];
    const agent = await open(script, { defaultMode: 'agent', plugins: ['task-tools'] });
    await agent.send('Run the job and tell me');
    const timeline = await lastOf(agent);
    expect(rowsOf(timeline)).toEqual([
      ...['plan 1 tool_calls', 'step error', 'retry', 'step 2 tool_calls', 'Task'],
      ...['task 4 stop', 'step 8 stop', 'step 16 stop'],
    ]);
    expect(timeline).toMatchObject({ status: 'completed', request: 'Run the job and tell me' });
    expect(timeline.spans.find(({ name }) => name === 'retry').detail).toBe('Slow down');
    expect(agent.events.ofType('retry_wait')).toEqual([{ message: 'Slow down', until: expect.any(Number) }]);
  });

  it('has a row for a summary, and one for tokens that a tool has spent', async () => {
    const embed = tool('embed', (_args, { run }) => run.spend({ inputTokens: 64, outputTokens: 0, cost: 1 }));
    const agent = await open([used(1, calling('embed')), used(2, { text: 'One' }), 'Two', used(4, { text: 'Notes' })], {
      customTools: [embed],
    });
    await agent.send('First');
    expect(rowsOf(await lastOf(agent))).toEqual(['request 1 tool_calls', 'embed', 'request 2 stop', 'other 64']);
    await agent.send('Second');
    await agent.agentx.sessions.compact(agent.agentId);
    expect(rowsOf(await lastOf(agent))).toEqual(['summary 4 stop']);
  });

  it('leaves unknown what an interrupted attempt, or a provider that does not count, has used', async () => {
    const { asked, reply } = stalled();
    const agent = await open([{ ...calling('work'), usage: { inputTokens: 0, outputTokens: 0 } }, reply], {
      customTools: [tool('work')],
    });
    void agent.send('Go');
    await asked;
    await agent.agentx.sessions.interrupt(agent.agentId);
    const [{ status, spans }] = await agent.agentx.sessions.getTimeline(agent.agentId);
    expect([status, rowsOf({ spans })]).toEqual(['interrupted', ['request tool_calls', 'work', 'request aborted']]);
    expect(spans.at(-1).duration).toEqual(expect.any(Number));
  });

  it('adds up across a restart', async () => {
    const options = {
      cwd: await folder(),
      dataPath: 'agents.db',
      customTools: [tool('pay', () => 'paid', { needsApproval: true })],
    };
    const first = await open([used(1, calling('pay'))], options);
    const asked = nextEvent(first.agentx, 'approval_request');
    void first.send('Pay');
    const { approvalId } = (await asked).data;
    await first.agentx.dispose();

    const { agentx } = await MODES.local([used(2, { text: 'Paid' })], options);
    const { agentId } = first;
    expect((await agentx.sessions.getTimeline(agentId))[0].status).toBeUndefined();
    const ended = nextEvent(agentx, 'turn_response');
    await agentx.approvals.answer(agentId, approvalId, true);
    expect((await ended).data.usage.inputTokens).toBe(3);
    expect(rowsOf(await lastOf({ agentx, agentId }))).toEqual([
      'request 1 tool_calls',
      'approval',
      'pay',
      'request 2 stop',
    ]);
  });

  it('marks a plan and an attempt that a restart has cut short, and keeps what they had used', async () => {
    const options = { cwd: await folder(), dataPath: 'agents.db', defaultMode: 'agent', customTools: [tool('work')] };
    const { asked, reply } = stalled();
    const first = await open([used(1, plan), reply], options);
    void first.send('Run work and tell me');
    await asked;
    await first.agentx.dispose();

    const { agentx } = await MODES.local(['Hello'], options);
    const { agentId } = first;
    const presentation = await agentx.presentations.create(agentId);
    const steps = [{ status: 'failed' }, { status: 'skipped' }];
    expect(presentation.getState().plan).toMatchObject({ isInterrupted: true, steps });
    await agentx.sessions.send(agentId, 'Hi');
    const [cut] = await agentx.sessions.getTimeline(agentId);
    expect(rowsOf(cut)).toEqual(['plan 1 tool_calls', 'step aborted']);
    expect((await agentx.sessions.getTurns(agentId))[0]).toMatchObject({
      status: 'interrupted',
      usage: { inputTokens: 1 },
    });
  });

  it("keeps the exit code of a script's command", async () => {
    const code = "await tools.exec_run({ command: 'exit 3' })";
    const agent = await open([calling('code.run', { code }), 'Done'], { tools: true, plugins: ['code-mode'] });
    await agent.send('Go');
    expect(agent.events.ofType('tool_result_message')[0].innerCalls).toMatchObject([{ exitCode: 3 }]);
  });

  it('tells a call that was denied, and a command that failed, from a tool that did', async () => {
    const calls = [{ name: 'exec.run', arguments: { command: 'exit 3' } }, { name: 'pay' }, { name: 'break' }];
    const customTools = [
      tool('pay', () => '', { needsApproval: true }),
      tool('break', () => Promise.reject(new Error('No'))),
    ];
    const agent = await open([{ calls }, 'Done'], { tools: true, customTools, approve: () => false });
    await agent.send('Go');
    const results = agent.events.ofType('tool_result_message');
    expect(results.map(({ exitCode, failure }) => exitCode ?? failure)).toEqual([3, 'denied', 'failed']);
    const spans = (await lastOf(agent)).spans.filter(({ kind }) => kind === 'tool');
    expect(spans.map(({ exitCode, ending }) => exitCode ?? ending).sort()).toEqual([3, 'denied', 'failed']);
  });
});

it.each([
  ['max_tokens', { text: 'Half', finishReason: 'length' }],
  ['content_filter', { finishReason: 'content_filter' }],
  ['empty', { text: ' ' }],
  [undefined, 'Whole'],
])('keeps %s as the shortfall of a turn', async (shortfall, reply) => {
  const { agentx, agentId, events, send } = await open(() => reply);
  await send('Go');
  const turns = [...events.ofType('turn_response'), ...(await agentx.sessions.getTurns(agentId))];
  expect(turns.map((turn) => turn.shortfall)).toEqual([shortfall, shortfall]);
});
