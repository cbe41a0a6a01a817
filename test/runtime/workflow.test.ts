import { describe, expect, it } from '@jest/globals';
import { AuthenticationError, createMode } from 'toolpack-runtime';
import { calling, failureOf, gate, startScripted, tool } from '../support/runtime.js';

const planOf = (...steps) => ({
  summary: 'The plan',
  steps: steps.map((step) => (typeof step === 'string' ? { description: step } : step)),
});
const submitting = (...steps) => calling('submit_plan', planOf(...steps));
const textOf = ({ entries }) => JSON.stringify(entries);
const NAMES = [
  'progress',
  'plan_created',
  'plan_decision',
  'started',
  'step_start',
  'step_complete',
  'step_added',
  'step_retry',
  'step_failed',
  'completed',
  'failed',
];
const customTools = [tool('work'), tool('broken', () => Promise.reject(new Error('disk full')))];

async function planning(script, workflow = {}, options = {}) {
  const config = {
    ...workflow,
    planning: { enabled: true, ...workflow.planning },
    steps: { enabled: true, ...workflow.steps },
  };
  const customModes = [createMode({ name: 'plans', displayName: 'Plans', systemPrompt: '', workflow: config })];
  const { sdk, model } = await startScripted(script, { customTools, customModes, defaultMode: 'plans', ...options });
  const executor = sdk.getWorkflowExecutor();
  const events = [];
  for (const name of NAMES) executor.on(`workflow:${name}`, (...args) => events.push([name, ...args]));
  const names = () => events.map(([name]) => name).filter((name) => name !== 'progress');
  const statuses = () => events.at(-1)[1].steps.map(({ status }) => status);
  return { sdk, model, executor, events, names, statuses };
}

const streamed = async (sdk, prompt) => {
  const chunks = [];
  for await (const chunk of sdk.stream(prompt)) chunks.push(chunk);
  return { chunks, text: chunks.map(({ delta }) => delta).join('') };
};

describe('planning', () => {
  const TABLE = '| Planet |\n| Mars |';
  it.each([
    ['Make a table of the planets', [TABLE, TABLE]],
    ['Make a table of the planets', [submitting('Write the table'), TABLE]],
    ['Please write a poem, then add a title', [submitting('Write it'), TABLE]],
    ['Make a table comparing react.js and vue.js', [submitting('Compare'), TABLE]],
    ['Write a note to the support team of amazon.com', [submitting('Write'), TABLE]],
    ['Show what a good index.html looks like', [TABLE, TABLE]],
  ])('lets words alone meet "%s" in Agent mode (%#)', async (prompt, script) => {
    const { sdk } = await startScripted(script, { customTools, defaultMode: 'agent' });
    expect((await sdk.generate(prompt)).content).toBe(TABLE);
  });

  it('answers a question with one model call, in Agent mode', async () => {
    const { sdk, model } = await startScripted(() => ({ text: ['Paris', ', as in `{a}`.'] }), {
      customTools,
      defaultMode: 'agent',
    });
    expect(await sdk.generate('What is the capital of France?')).toMatchObject({
      content: 'Paris, as in `{a}`.',
      messages: [{ role: 'assistant' }],
    });
    expect(model.requests).toHaveLength(1);
    expect((await streamed(sdk, 'Tell me a story')).chunks.map(({ delta }) => delta)).toEqual([
      'Paris',
      ', as in ',
      '`{a}`.',
      '',
    ]);
  });

  it.each([
    ['Delete the file a.txt', 'Sure, consider it deleted.', 'required'],
    ['Can you delete the file a.txt?', 'Done!', 'required'],
    ['Lösche a.txt', 'Gern.', 'auto'],
    ['Which file is the largest?', "I'll look at the files.", 'auto'],
    ['Which file is the largest?', calling('work'), 'auto'],
    ['Tidy up', '{"steps": []}', 'auto'],
  ])('does not let "%s" end with %j', async (prompt, reply, toolChoice) => {
    const { sdk, model } = await planning([reply, calling('work'), 'Really done.']);
    expect(await sdk.generate(prompt)).toMatchObject({
      content: 'Really done.',
      tool_calls: [{ name: 'work', result: 'ok' }],
    });
    expect(model.requests[1].toolChoice).toBe(toolChoice);
  });

  it.each([
    ['What is a recipe for tea, in JSON?', '```json\n{"title": "Tea", "steps": ["Boil", "Pour"]}\n```'],
    ['How do I delete a file in Python?', 'Let me explain: os.remove does it.'],
  ])('takes the reply to "%s" as its answer', async (prompt, text) => {
    const { sdk, model } = await planning([{ reasoning: 'Hmm', text }]);
    const { chunks, text: shown } = await streamed(sdk, prompt);
    expect([shown, chunks[0].reasoning, model.requests.length]).toEqual([text, 'Hmm', 1]);
  });

  it.each([
    [['Gone.', 'Gone.'], { finish_reason: 'error', content: expect.stringContaining('No tool was called') }],
    [['Gone.', calling('work'), 'Gone now.'], { finish_reason: 'stop', content: 'Gone now.' }],
    [['Gone.', 'No tool needed. It never existed.'], { finish_reason: 'stop' }],
  ])('holds a model that ignores tool_choice to a call (%#)', async (replies, expected) => {
    const { sdk } = await planning([submitting('a'), ...replies], { steps: { maxRetries: 1 } });
    expect(await sdk.generate('Delete the file a.txt')).toMatchObject(expected);
  });

  it('does not press the model to do what the user only asked about', async () => {
    const { sdk, model } = await planning(['With os.remove.'], { planning: { enabled: false } });
    const { content } = await sdk.generate('How do I delete a file in Python?');
    expect([content, model.requests[0].toolChoice]).toEqual(['With os.remove.', 'auto']);
  });

  it('does not take more planning for action', async () => {
    const adding = calling('plan.add_steps', { steps: [{ description: 'b' }] });
    const { sdk, model } = await planning([submitting('a'), adding, 'A', calling('work'), 'B'], {
      steps: { allowDynamicSteps: true },
    });
    await sdk.generate('Delete the file a.txt');
    expect(model.requests[3].toolChoice).toBe('required');
  });

  const json = JSON.stringify(planOf('one', 'two'), null, 2);
  it.each([
    [submitting('one', 'two')],
    [json],
    [`\`\`\`json\r\n${json}\r\n\`\`\``],
    [`\`\`\`\n${json}\n\`\`\`\nUse {braces} with care.`],
  ])('takes a plan in form %#, and behaves alike under generate and stream', async (plan) => {
    const turn = [plan, calling('work'), 'First.', 'Second.'];
    const { sdk, names, model } = await planning([...turn, ...turn]);
    const response = await sdk.generate('What now?');
    const { chunks, text } = await streamed(sdk, 'What now?');

    const sequence = [
      'plan_created',
      'started',
      'step_start',
      'step_complete',
      'step_start',
      'step_complete',
      'completed',
    ];
    expect(names()).toEqual([...sequence, ...sequence]);
    expect([response.content, text, response.tool_calls.length]).toEqual(['Second.', 'First.\n\nSecond.', 1]);
    expect(chunks.filter(({ delta }) => delta).map(({ workflowStep }) => workflowStep.description)).toEqual([
      'one',
      'two',
    ]);
    for (const { usage, usage_details } of [response, chunks.at(-1)]) {
      expect(
        [usage, usage_details.planning, ...usage_details.steps.map((step) => step.usage)].map(
          (part) => part.total_tokens,
        ),
      ).toEqual([60, 15, 30, 15]);
    }
    expect(textOf(model.requests[3])).toMatch(/What now\?.*"content":"ok".*First\..*Do step 2/);
  });

  it('reports progress, unless told not to', async () => {
    const script = [submitting('one', 'two'), 'A', 'B'];
    const progressOf = async (progress) => {
      const { sdk, events } = await planning(script, { progress });
      await sdk.generate('Go');
      return events
        .filter(([name]) => name === 'progress')
        .map(([, p]) => `${p.status} ${p.currentStep}/${p.totalSteps} ${p.percentage}`);
    };
    expect(await progressOf({})).toEqual([
      'planning 0/0 0',
      'executing 1/2 0',
      'executing 2/2 50',
      'completed 2/2 100',
    ]);
    expect((await progressOf({ reportPercentage: false })).at(-1)).toBe('completed 2/2 undefined');
    expect(await progressOf({ enabled: false })).toEqual([]);
  });

  it('uses the planning prompt, and folds steps past maxSteps into the last', async () => {
    const { executor, model } = await planning([submitting('a', 'b', 'c'), 'A', 'B'], {
      planning: { maxSteps: 2, planningPrompt: 'Plan well.' },
    });
    expect(await executor.execute('Go')).toMatchObject({
      success: true,
      output: 'B',
      plan: { steps: [{}, { description: 'b; then: c' }] },
      metrics: { stepsCompleted: 2 },
    });
    expect(model.requests[0].system).toContain('Plan well.');
  });

  it('runs the plan in one go with steps off, and without a plan call with planning off', async () => {
    const whole = await planning([submitting('a', 'b'), 'All done.'], { steps: { enabled: false } });
    expect([(await whole.sdk.generate('Go')).content, whole.statuses()]).toEqual([
      'All done.',
      ['completed', 'completed'],
    ]);
    const unplanned = await planning(['Done.'], { planning: { enabled: false } });
    expect([(await unplanned.sdk.generate('Go')).content, unplanned.statuses()]).toEqual(['Done.', ['completed']]);
  });

  it('adds steps as the model asks, up to the limit', async () => {
    const adding = (description) => calling('plan.add_steps', { steps: [{ description }] });
    const script = [submitting('a', 'z'), adding('b'), 'A', adding('c'), calling('work'), 'B', 'Z'];
    const { executor, names } = await planning(script, { steps: { allowDynamicSteps: true, maxTotalSteps: 3 } });
    const { plan, response } = await executor.execute('Go');
    expect(plan.steps.map(({ number, description }) => number + description)).toEqual(['1a', '2b', '3z']);
    expect([names().filter((name) => name === 'step_added').length, response.tool_calls[1].result]).toEqual([
      1,
      'The plan has room for 0 more steps.',
    ]);
  });

  it('is skipped by the client, which goes straight to the loop', async () => {
    const { sdk, events } = await planning(['Direct.']);
    expect([(await sdk.getClient().generate('Delete a file')).content, events]).toEqual(['Direct.', []]);
  });
});

describe('a step that fails', () => {
  const failing = [calling('broken'), 'All good!'];
  const start = [submitting('a', { description: 'b', dependsOn: [1] }, 'c'), ...failing];
  const under = (strategy, rest, options) =>
    planning([...start, ...rest], { steps: { retryOnFailure: false }, onFailure: { strategy } }, options);

  it('is retried with its error in view', async () => {
    const { executor, events, model } = await planning([submitting('a'), ...failing, 'Step failed: no room', 'Fixed.']);
    expect(await executor.execute('Go')).toMatchObject({
      success: true,
      metrics: { retriesUsed: 2 },
      response: { usage: { total_tokens: 75 } },
    });
    expect(events.filter(([name]) => name === 'step_retry').map(([, , attempt]) => attempt)).toEqual([1, 2]);
    expect(textOf(model.requests[3])).toContain('Step 1 is not done: broken failed: disk full');
  });

  it.each([
    ['**Step 2 failed:** no room', 'no room'],
    ['I tried twice.\n\nStep failed: /tmp is full', '/tmp is full'],
    ['Step failed: 磁盘已满', '磁盘已满'],
    ['Step 1 failed earlier, but this one is done.', undefined],
  ])('is told by the reply %j', async (reply, error) => {
    const { executor } = await planning([submitting('a', 'b'), 'A', reply], { steps: { maxRetries: 0 } });
    expect((await executor.execute('Go')).plan.steps[1].result.error).toBe(error);
  });

  it('ends the plan under abort, whatever the model claims', async () => {
    const { sdk, names, statuses, events } = await under('abort', []);
    expect(await sdk.generate('Go')).toMatchObject({
      finish_reason: 'error',
      content: 'Step 1 failed (a): broken failed: disk full',
    });
    expect([names().slice(-2), statuses()]).toEqual([
      ['step_failed', 'failed'],
      ['failed', 'skipped', 'skipped'],
    ]);
    expect(events.find(([name]) => name === 'step_failed')[2].message).toContain('disk full');
  });

  it('is passed over under skip, with the steps that depend on it, and the answer says so', async () => {
    const { sdk, statuses } = await under('skip', ['C']);
    expect((await sdk.generate('Go')).content).toMatch(/^C\n\nStep 1 was not done.*disk full\nStep 2 was not done/);
    expect(statuses()).toEqual(['failed', 'skipped', 'completed']);
  });

  it.each([
    ['approvePlan', ['failed', 'skipped', 'completed']],
    ['rejectPlan', ['failed', 'skipped', 'skipped']],
  ])('waits for %s under ask_user', async (decide, expected) => {
    const { sdk, executor, statuses } = await under('ask_user', ['C']);
    executor.on('workflow:plan_created', ({ id }) => executor.approvePlan(id));
    executor.on(
      'workflow:progress',
      ({ status, planId }) => status === 'awaiting_approval' && setImmediate(() => executor[decide](planId)),
    );
    await sdk.generate('Go');
    expect(statuses()).toEqual(expected);
  });

  it('is planned around under try_alternative', async () => {
    const { sdk, statuses, model } = await under('try_alternative', [
      submitting('another way'),
      calling('work'),
      'Done anyway.',
    ]);
    expect(await sdk.generate('Go')).toMatchObject({
      content: 'Done anyway.',
      finish_reason: 'stop',
      usage: { total_tokens: 90 },
    });
    expect(statuses()).toEqual(['failed', 'skipped', 'skipped', 'completed']);
    expect(textOf(model.requests[3])).toMatch(/disk full.*different way/);
  });

  it('ends the plan under try_alternative when there is no other way', async () => {
    expect((await (await under('try_alternative', ['There is none.'])).sdk.generate('Go')).finish_reason).toBe('error');
  });

  it.each([[[]], [[submitting('a')]]])(
    'is not confused with a provider error, which is thrown (%#)',
    async (before) => {
      const { sdk, names } = await planning([...before, { error: new AuthenticationError('401') }], {
        onFailure: { strategy: 'skip' },
      });
      expect(await failureOf(sdk.generate('Go'))).toBeInstanceOf(AuthenticationError);
      expect(names().at(-1)).toBe('failed');
    },
  );
});

describe('approval', () => {
  const asking = { planning: { requireApproval: true } };

  it('can be given from inside the event handler', async () => {
    const { sdk, executor, names } = await planning([submitting('a'), 'Done.'], asking);
    sdk.on('workflow:plan_created', ({ id }) => executor.approvePlan(id));
    expect((await sdk.generate('Go')).content).toBe('Done.');
    expect(names().slice(0, 3)).toEqual(['plan_created', 'plan_decision', 'started']);
  });

  it.each(['event', 'workflow:started', 'workflow:step_failed'])(
    'is not waited for because of a listener to %s',
    async (name) => {
      const workflow = { planning: { enabled: true, requireApproval: true } };
      const customModes = [createMode({ name: 'plans', displayName: 'Plans', systemPrompt: '', workflow })];
      const { sdk } = await startScripted([submitting('a')], { customTools, customModes, defaultMode: 'plans' });
      sdk.on(name, () => {});
      expect((await sdk.generate('Go')).content).toContain('nobody to ask');
    },
  );

  it('comes from the approve callback, and is no when nobody could answer', async () => {
    const refused = await planning([submitting('a')], asking, {
      approve: ({ plan }) => ({ approved: false, reason: `Not ${plan.steps[0].description}.` }),
    });
    expect(await refused.executor.execute('Go')).toMatchObject({
      success: false,
      error: 'The plan was not run. Not a.',
      plan: { status: 'cancelled' },
    });
    const unheard = await planning([submitting('a')], asking);
    unheard.executor.removeAllListeners();
    expect((await unheard.sdk.generate('Go')).content).toContain('nobody to ask');
  });

  it('keeps two workflows on one instance apart', async () => {
    const script = ({ entries, tools }) =>
      tools[0].name === 'submit_plan' ? submitting('a') : `Did ${entries[0].content[0].text}`;
    const { sdk, executor } = await planning(script, asking);
    const [plans, both] = [[], gate()];
    executor.on('workflow:plan_created', (plan) => plans.push(plan) === 2 && both.open());
    const running = [sdk.generate('one'), sdk.generate('two')];
    await both;
    for (const { id, request } of plans) executor[request === 'two' ? 'approvePlan' : 'rejectPlan'](id);
    expect((await Promise.all(running)).map(({ content }) => content)).toEqual([
      expect.stringContaining('not run'),
      'Did two',
    ]);
  });
});

it.each([
  ['planning', [], {}],
  ['approval', [submitting('a')], { planning: { requireApproval: true } }],
  ['a step', [submitting('a')], {}],
  ['a retry', [submitting('a'), 'Step failed: no'], {}],
  ['ask_user', [submitting('a'), 'Step failed: no'], { steps: { maxRetries: 0 }, onFailure: { strategy: 'ask_user' } }],
  [
    'planning another way',
    [submitting('a'), 'Step failed: no'],
    { steps: { maxRetries: 0 }, onFailure: { strategy: 'try_alternative' } },
  ],
])('an abort during %s rejects, and cancels the plan', async (_phase, before, workflow) => {
  const controller = new AbortController();
  const abort = () => new Promise(() => setImmediate(() => controller.abort()));
  const { sdk, executor, events } = await planning([...before, abort], workflow);
  executor.on('workflow:progress', ({ status }) => status === 'awaiting_approval' && abort());
  expect(
    (await failureOf(sdk.generate({ messages: [{ role: 'user', content: 'Go' }], signal: controller.signal }))).name,
  ).toBe('AbortError');
  expect(events.at(-1).slice(0, 2)).toMatchObject(['failed', { status: 'cancelled' }]);
});

it('does not wait for a listener that cannot hear of the question', async () => {
  const workflow = { planning: { enabled: true, requireApproval: true } };
  const customModes = [createMode({ name: 'plans', displayName: 'Plans', systemPrompt: '', workflow })];
  const { sdk } = await startScripted([submitting('Work')], { customTools, customModes, defaultMode: 'plans' });
  sdk.on('tool:started', () => {});
  expect((await sdk.generate('Delete the file')).content).toContain('nobody to ask');
});
