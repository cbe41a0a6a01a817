import { describe, expect, it } from '@jest/globals';
import { InvalidRequestError, RateLimitError } from 'toolpack-runtime';
import { fixture, isRunning } from '../mcp/servers.js';
import { PNG } from '../providers/support.js';
import { pdfOf } from '../support/pdf.js';
import { calling, eventually, failureOf, gate, tapping, tool } from '../support/runtime.js';
import { eventsOf, INTERRUPTED, lines, newAgent, nextEvent } from './support.js';

const never = () => new Promise(() => {});
const echo = tool('echo', ({ word }) => `Echo ${word}`, { effects: [] });
const hang = tool('hang', never, { effects: [] });
const write = tool('write', () => 'written', { effects: ['write'] });
const asking = { customTools: [write], policy: { effects: { write: 'ask' } } };
const codeOf = async (work) => (await failureOf(work)).code;

/** A provider that streams some text and then never ends. */
const stalling = (text) => ({
  name: 'stalling',
  defaultModel: () => 'slow',
  stream(_request, reply) {
    reply.text(text);
    return never();
  },
});

/** What must hold wherever the agents run. `open` takes a script, the runtime's options and the client's. */
export function agentsSuite(open) {
  describe('containers, images and agents', () => {
    it('are created, found, listed and removed', async () => {
      const { agentx } = await open([]);
      const { containers, images, agents } = agentx;
      expect(agentx.connected).toBe(true);
      for (const id of ['b', 'a', 'b']) expect(await containers.create(id)).toEqual({ containerId: id, requestId: '' });
      expect((await containers.list()).containerIds).toEqual(['b', 'a']);
      expect([(await containers.get('a')).exists, (await containers.get('c')).exists]).toEqual([true, false]);

      const { record } = await images.create({
        containerId: 'a',
        systemPrompt: 'Be brief',
        customData: { n: '\0\ud800' },
      });
      const { imageId, sessionId } = record;
      expect(record).toMatchObject({ containerId: 'a', name: 'New Conversation', customData: { n: '\0\ud800' } });
      expect([imageId.slice(0, 4), sessionId.slice(0, 5)]).toEqual(['img_', 'sess_']);
      await images.create({ containerId: 'b', name: 'Other' });
      expect((await images.get(imageId)).record).toEqual(record);
      expect((await images.list()).records.map(({ name }) => name)).toEqual(['New Conversation', 'Other']);
      expect((await images.list('a')).records).toEqual([record]);
      expect((await images.update(imageId, { name: 'Ada' })).record).toMatchObject({
        name: 'Ada',
        systemPrompt: 'Be brief',
      });

      const agent = { agentId: 'mine', imageId, containerId: 'a', sessionId };
      expect(await agents.create({ imageId, agentId: 'mine' })).toMatchObject({ ...agent, reused: false });
      expect(await agents.create({ imageId })).toMatchObject({ ...agent, reused: true });
      expect((await agents.get('mine')).agent).toEqual({ ...agent, lifecycle: 'running' });
      expect([(await agents.list('a')).agents.length, (await agents.list('b')).agents.length]).toEqual([1, 0]);
      const [other] = (await images.list('b')).records;
      expect(await codeOf(agents.create({ imageId: other.imageId, agentId: 'mine' }))).toBe('AGENT_CONFLICT');

      await agents.destroy('mine');
      expect(await agents.get('mine')).toMatchObject({ agent: null, exists: false });
      await images.delete(imageId);
      expect((await images.get(imageId)).record).toBeNull();
      await agentx.disconnect();
      expect(agentx.connected).toBe(false);
      await failureOf(containers.list());
    });

    it('give handlers a copy of each event', async () => {
      const { agentx } = await open([calling('echo', { word: 'one' }), 'ok'], { customTools: [echo] });
      const { agentId } = await newAgent(agentx);
      agentx.on('tool_use_stop', ({ data }) => Object.assign(data.input, { word: 'two' }));
      await agentx.sessions.send(agentId, 'Go');
      expect(lines(await agentx.sessions.getMessages(agentId))[2]).toBe('echo -> Echo one');
    });

    it('refuse what is missing or malformed, by name', async () => {
      const { agentx } = await open([]);
      const { agentId } = await newAgent(agentx);
      for (const missing of [
        () => agentx.agents.create({ imageId: 'none' }),
        () => agentx.agents.destroy('none'),
        () => agentx.images.delete('none'),
        () => agentx.sessions.send('none', 'Hi'),
        () => agentx.sessions.interrupt('none'),
      ])
        expect(await failureOf(missing())).toMatchObject({ code: 'NOT_FOUND', statusCode: 404 });
      expect((await failureOf(agentx.images.create({ containerId: 'a', systemPromt: '' }))).message).toContain(
        'systemPrompt',
      );
      expect(await codeOf(agentx.containers.create('a\0'))).toBe('PARAMS_INVALID');
      for (const content of [' ', [], [{ type: 'image_file', image_file: { path: 'secret.png' } }]])
        expect(await failureOf(agentx.sessions.send(agentId, content))).toBeInstanceOf(InvalidRequestError);
      expect(await agentx.sessions.getMessages(agentId)).toEqual([]);
    });
  });

  describe('a turn', () => {
    it('streams every event in order, numbered, and stores every message', async () => {
      const script = [{ text: ['Let me ', 'see.'], ...calling('echo', { word: 'hi' }) }, 'Done.'];
      const { agentx, model } = await open(script, { customTools: [echo] });
      const { reused, requestId, ...ids } = await newAgent(agentx, { systemPrompt: 'Be brief' });
      const events = eventsOf(agentx);
      expect(await agentx.sessions.send(ids.agentId, 'Go')).toEqual({ agentId: ids.agentId, requestId: '' });

      expect(events.map(({ type }) => type).join(' ')).toBe(
        'user_message turn_request conversation_start message_start conversation_responding text_delta text_delta ' +
          'tool_use_start tool_planned input_json_delta tool_use_stop message_delta assistant_message message_stop ' +
          'tool_executing tool_result tool_result_message message_start text_delta message_delta assistant_message ' +
          'message_stop conversation_end turn_response',
      );
      expect(events.map(({ seq }) => seq - events[0].seq)).toEqual(events.map((_, index) => index));
      for (const event of events) expect(event).toMatchObject({ context: ids, intent: 'notification' });
      const [{ toolCallId }] = events.ofType('tool_use_start');
      expect(events.ofType('tool_result')).toEqual([{ toolCallId, result: 'Echo hi', isError: false }]);
      expect(events.ofType('message_stop').map(({ stopReason }) => stopReason)).toEqual(['tool_use', 'end_turn']);
      expect(events.ofType('turn_response')[0]).toMatchObject({ status: 'completed', usage: { outputTokens: 10 } });
      expect(model.requests[0].system).toContain('Be brief');

      const messages = await agentx.sessions.getMessages(ids.agentId);
      expect(lines(messages)).toEqual([
        'user: Go',
        'assistant: Let me see. <echo>',
        'echo -> Echo hi',
        'assistant: Done.',
      ]);
      expect(events.filter(({ category }) => category === 'message').map(({ data }) => data)).toEqual(messages);
    });

    it('keeps the conversation for the next agent of the image', async () => {
      const { agentx, model } = await open(['One', 'Two']);
      const { agentId, imageId } = await newAgent(agentx);
      const file = { type: 'file', data: btoa('a,b'), mediaType: 'text/csv', filename: 'a.csv' };
      await agentx.sessions.send(agentId, [{ type: 'image', data: PNG, mediaType: 'image/png' }, file]);
      await agentx.agents.destroy(agentId);
      await agentx.sessions.send((await agentx.agents.create({ imageId })).agentId, 'Again');
      expect(model.requests[1].entries).toMatchObject([
        { content: [{ source: { data: PNG } }, { text: '[a.csv]\na,b' }] },
        { content: [{ text: 'One' }] },
        { content: [{ text: 'Again' }] },
      ]);
    });

    it('takes files, and gets over one that no model can read', async () => {
      const { agentx, model } = await open(['Read', 'Still here']);
      const { agentId } = await newAgent(agentx);
      const file = (data, name) => ({ type: 'file', file: { data, mimeType: 'application/pdf', name } });
      const presentation = await agentx.presentations.create(agentId);
      await presentation.send([{ type: 'text', text: 'Look' }, file(pdfOf('Total 120'), 'bill.pdf')]);
      expect(model.requests[0].entries[0].content[1].text).toMatch(/^\[bill.pdf\].*Total 120/s);
      expect((await agentx.sessions.getMessages(agentId))[0].content[1]).toEqual({
        type: 'file',
        data: pdfOf('Total 120').toString('base64'),
        mediaType: 'application/pdf',
        filename: 'bill.pdf',
      });
      expect(presentation.getState().conversations[0].blocks[1]).toEqual({ type: 'text', content: '[bill.pdf]' });

      await expect(agentx.sessions.send(agentId, [file(btoa('\0\x01'), 'a.bin')])).rejects.toThrow(
        'Cannot use the file a.bin',
      );
      await expect(agentx.sessions.send(agentId, [{ type: 'file', file: { data: 7 } }])).rejects.toThrow(
        'content[0].file',
      );
      await agentx.sessions.send(agentId, 'Hello?');
      expect(model.requests[1].entries).toHaveLength(3);
    });

    it('stores results in call order, whichever finishes first', async () => {
      const second = gate();
      const customTools = [tool('slow', () => second.then(() => 'A')), tool('quick', () => 'B')];
      const { agentx } = await open([{ calls: [{ name: 'slow' }, { name: 'quick' }] }, 'Done'], { customTools });
      const { agentId } = await newAgent(agentx);
      agentx.on('tool_result', () => second.open());
      await agentx.sessions.send(agentId, 'Go');
      expect(lines(await agentx.sessions.getMessages(agentId)).slice(2, 4)).toEqual(['slow -> A', 'quick -> B']);
    });

    it('waits for the turn before it, up to a limit', async () => {
      const first = gate();
      const script = [() => first.then(() => 'A'), 'B', 'C'];
      const { agentx } = await open(script, { agents: { maxWaitingMessages: 3 } });
      const { agentId } = await newAgent(agentx);
      const sent = ['a', 'b', 'c'].map((text) => agentx.sessions.send(agentId, text));
      expect(await codeOf(agentx.sessions.send(agentId, 'd'))).toBe('LIMIT_EXCEEDED');
      expect(lines(await agentx.sessions.getMessages(agentId))).toEqual(['user: a', 'user: b', 'user: c']);
      first.open();
      await Promise.all(sent);
      expect(lines(await agentx.sessions.getMessages(agentId)).join()).toBe(
        'user: a,assistant: A,user: b,assistant: B,user: c,assistant: C',
      );
    });

    it('fails with the typed error, and leaves a refused message out of later requests', async () => {
      // By what a request holds, since the recovery plugin sends some of its own after a refusal.
      const script = ({ entries }) => {
        const texts = entries.flatMap(({ content }) => content.map(({ text }) => text));
        if (texts.includes('b')) return { error: new InvalidRequestError('Bad image') };
        return texts.join() === 'a' ? { error: new RateLimitError('Slow down', 7) } : 'Fine';
      };
      const { agentx, model } = await open(script, { retry: { maxRetries: 0 } });
      const { agentId } = await newAgent(agentx);
      const events = eventsOf(agentx);
      const error = await failureOf(agentx.sessions.send(agentId, 'a'));
      expect(error).toBeInstanceOf(RateLimitError);
      expect(error).toMatchObject({ message: 'Slow down', code: 'RATE_LIMIT_ERROR', retryAfter: 7 });
      expect(events.ofType('error')).toEqual([{ message: 'Slow down', errorCode: 'RATE_LIMIT_ERROR' }]);
      await failureOf(agentx.sessions.send(agentId, 'b'));
      await agentx.sessions.send(agentId, 'c');
      expect(model.requests.at(-1).entries.map(({ content }) => content[0].text)).toEqual(['a', 'c']);
      expect(lines(await agentx.sessions.getMessages(agentId)).slice(0, 4)).toEqual([
        'user: a',
        'error: Slow down',
        'user: b',
        'error: Bad image',
      ]);
    });

    it('gives the context of each message to tools and plugins', async () => {
      const seen = [];
      let user = 'ada';
      const customTools = [tool('who', (_args, { session }) => session.context.user)];
      const plugins = [tapping('runEnd', (_end, run) => void seen.push(run.session.context.user))];
      const script = [calling('who'), 'ok', calling('who'), 'ok'];
      const { agentx } = await open(script, { customTools, plugins }, { context: async () => ({ user }) });
      const { agentId } = await newAgent(agentx);
      const events = eventsOf(agentx);
      await agentx.sessions.send(agentId, 'Who?');
      user = 'bob';
      await agentx.sessions.send(agentId, 'And now?');
      expect(events.ofType('tool_result').map(({ result }) => result)).toEqual(['ada', 'bob']);
      expect(seen).toEqual(['ada', 'bob']);
    });

    it("tells a sub-agent's work as its one call", async () => {
      const script = [calling('Task', { description: 'Echo', prompt: 'Echo it' }), calling('echo'), 'Report', 'Done'];
      const { agentx } = await open(script, { customTools: [echo], plugins: ['task-tools'] });
      const { agentId } = await newAgent(agentx);
      const events = eventsOf(agentx);
      await agentx.sessions.send(agentId, 'Go');
      expect(events.text()).toBe('Done');
      expect(await agentx.sessions.getTurns(agentId)).toMatchObject([
        { status: 'completed', usage: { outputTokens: 20 } },
      ]);
      expect(lines(await agentx.sessions.getMessages(agentId))).toEqual([
        'user: Go',
        'assistant: <Task>',
        'Task -> Report',
        'assistant: Done',
      ]);
    });

    it('takes a steering message in at the next round', async () => {
      const script = [calling('write'), 'With tabs'];
      const { agentx, model } = await open(script, asking);
      const { agentId } = await newAgent(agentx);
      const asked = nextEvent(agentx, 'approval_request');
      const sent = agentx.sessions.send(agentId, 'Format it');
      const { approvalId } = (await asked).data;
      const steered = agentx.sessions.steer(agentId, 'Use tabs');
      await eventually(async () =>
        expect(lines(await agentx.sessions.getMessages(agentId))).toContain('user: Use tabs'),
      );
      await agentx.approvals.answer(agentId, approvalId, true);
      await Promise.all([sent, steered]);

      const messages = await agentx.sessions.getMessages(agentId);
      expect(lines(messages).slice(1)).toEqual([
        'assistant: <write>',
        'write -> written',
        'user: Use tabs',
        'assistant: With tabs',
      ]);
      expect(model.requests[1].entries.at(-1).content).toEqual([{ type: 'text', text: 'Use tabs' }]);
      expect(new Set(messages.map(({ turnId }) => turnId)).size).toBe(1);
      const [{ spans }, ...others] = await agentx.sessions.getTimeline(agentId);
      expect(others).toEqual([]);
      expect(spans.map(({ name }) => name).filter((name) => name !== 'queue')).toEqual([
        'scripted',
        'approval',
        'write',
        'scripted',
      ]);
    });

    it("stores a plan's steps with their calls, and shows the plan", async () => {
      const plan = { summary: 'Two things', steps: [{ description: 'Echo' }, { description: 'Answer' }] };
      const script = [calling('submit_plan', plan), calling('echo', { word: 'x' }), 'Echoed.', 'All done.'];
      const { agentx } = await open(script, { customTools: [echo], defaultMode: 'agent' });
      const { agentId } = await newAgent(agentx);
      const events = eventsOf(agentx);
      const presentation = await agentx.presentations.create(agentId);
      await presentation.send('Run echo and tell me');
      expect(lines(await agentx.sessions.getMessages(agentId)).slice(1)).toEqual([
        'assistant: <echo>',
        'echo -> Echo x',
        'assistant: Echoed.',
        'assistant: All done.',
      ]);
      expect(events.text()).toBe('Echoed.All done.');
      expect(events.ofType('message_stop').map(({ stopReason }) => stopReason)).toEqual([
        'tool_use',
        'other',
        'end_turn',
      ]);
      const steps = [{ status: 'completed' }, { status: 'completed' }];
      expect(presentation.getState().plan).toMatchObject({ summary: 'Two things', status: 'completed', steps });
      expect((await agentx.presentations.create(agentId)).getState()).toEqual(presentation.getState());
    });
  });

  describe('an interrupt', () => {
    it('stops a call, and lets the waiting message have its turn', async () => {
      const { agentx } = await open([calling('hang'), 'Next'], { customTools: [hang] });
      const { agentId } = await newAgent(agentx);
      const events = eventsOf(agentx);
      const running = nextEvent(agentx, 'tool_executing');
      const sent = ['a', 'b'].map((text) => agentx.sessions.send(agentId, text));
      await running;
      await agentx.sessions.interrupt(agentId);
      expect(events.ofType('interrupted')).toEqual([{ reason: 'user' }]);
      await Promise.all(sent);
      expect(lines(await agentx.sessions.getMessages(agentId))).toEqual([
        'user: a',
        'assistant: <hang>',
        INTERRUPTED,
        'user: b',
        'assistant: Next',
      ]);
      await agentx.sessions.interrupt(agentId);
    });

    it('keeps the text that was shown', async () => {
      const { agentx } = await open(undefined, { plugins: [stalling('Once upon')] });
      const { agentId } = await newAgent(agentx);
      const stopped = nextEvent(agentx, 'text_delta').then(() => agentx.sessions.interrupt(agentId));
      await Promise.all([agentx.sessions.send(agentId, 'A story'), stopped]);
      expect(lines(await agentx.sessions.getMessages(agentId))).toEqual(['user: A story', 'assistant: Once upon']);
    });

    it('cannot overtake the message that it is meant for', async () => {
      const { agentx } = await open(never, {}, { context: async () => ({}) });
      const { agentId } = await newAgent(agentx);
      const events = eventsOf(agentx);
      await Promise.all([agentx.sessions.send(agentId, 'Go'), agentx.sessions.interrupt(agentId)]);
      expect(events.ofType('turn_response')).toMatchObject([{ status: 'interrupted' }]);
    });

    it('is part of destroying an agent and of deleting its image', async () => {
      const { agentx, model } = await open(never);
      for (const remove of [
        (agent) => agentx.agents.destroy(agent.agentId),
        (agent) => agentx.images.delete(agent.imageId),
      ]) {
        const agent = await newAgent(agentx);
        const asked = model.requests.length;
        const sent = ['a', 'b'].map((text) => agentx.sessions.send(agent.agentId, text));
        await eventually(() => expect(model.requests).toHaveLength(asked + 1));
        await remove(agent);
        await Promise.all(sent);
      }
      expect(model.requests).toHaveLength(2);
    });
  });

  describe('an approval', () => {
    it.each([
      [true, 'written'],
      [false, '"write" was denied. Not now'],
    ])('is asked of the client, which answers %s', async (approved, result) => {
      const { agentx } = await open([calling('write', { path: 'a' }), 'ok'], asking);
      const { agentId } = await newAgent(agentx);
      const events = eventsOf(agentx);
      const asked = nextEvent(agentx, 'approval_request');
      const sent = agentx.sessions.send(agentId, 'Go');
      const { data } = await asked;
      expect(data).toMatchObject({ kind: 'tool', toolName: 'write', input: { path: 'a' }, effects: ['write'] });
      expect(await agentx.approvals.list(agentId)).toEqual([data]);
      await agentx.approvals.answer(agentId, data.approvalId, approved, 'Not now');
      expect(await codeOf(agentx.approvals.answer(agentId, data.approvalId, !approved))).toBe('NOT_FOUND');
      await sent;
      expect(events.ofType('approval_resolved')).toMatchObject([{ approvalId: data.approvalId, approved }]);
      expect(events.ofType('tool_result')).toMatchObject([{ result }]);
    });

    it('holds up a new message, unless that declines it', async () => {
      const script = [{ calls: [{ name: 'write' }, { name: 'write' }] }, calling('write'), 'Not written, then'];
      const { agentx } = await open(script, asking);
      const { agentId } = await newAgent(agentx);
      const events = eventsOf(agentx);
      const asked = nextEvent(agentx, 'approval_request');
      const sent = ['One', 'Two'].map((text) => agentx.sessions.send(agentId, text));
      const { data } = await asked;
      await eventually(async () => expect(lines(await agentx.sessions.getMessages(agentId))).toContain('user: Two'));
      expect(await agentx.approvals.list(agentId)).toEqual([data]);

      await Promise.all([agentx.sessions.send(agentId, 'Never mind', { declineApprovals: true }), ...sent]);
      const declined = 'write -> "write" was denied. The user sent a new message instead of approving it.';
      expect(lines(await agentx.sessions.getMessages(agentId))).toEqual([
        ...['user: One', 'assistant: <write> <write>', declined, 'write -> This call was interrupted before it ran.'],
        ...['user: Two', 'assistant: <write>', declined],
        ...['user: Never mind', 'assistant: Not written, then'],
      ]);
      expect(events.ofType('approval_resolved')).toMatchObject([{ approved: false }, { approved: false }]);
    });

    it('is refused when nobody answers in time, and withdrawn by an interrupt', async () => {
      for (const approvalTimeoutMs of [50, 60_000]) {
        const { agentx } = await open([calling('write'), 'ok'], { ...asking, agents: { approvalTimeoutMs } });
        const { agentId } = await newAgent(agentx);
        const events = eventsOf(agentx);
        const stopped =
          approvalTimeoutMs > 50 &&
          nextEvent(agentx, 'approval_request').then(() => agentx.sessions.interrupt(agentId));
        await Promise.all([agentx.sessions.send(agentId, 'Go'), stopped]);
        expect(events.ofType('approval_resolved')).toMatchObject([{ approved: false }]);
        expect(events.ofType('tool_result')[0].result).toMatch(
          approvalTimeoutMs > 50 ? 'interrupted before it ran' : 'Nobody answered',
        );
        expect(await agentx.approvals.list(agentId)).toEqual([]);
      }
    });
  });

  describe("an image's MCP servers", () => {
    it('serve its agent alone, stay current, and end when it has been idle', async () => {
      const script = [calling('mcp.own.grow'), calling('mcp.own.facts'), calling('mcp.own.grown'), 'ok', 'Plain'];
      const mcpServers = { own: fixture };
      const options = { mcpServers, plugins: [{ use: 'mcp', enabled: false }], agents: { idleMs: 500 } };
      const { agentx, model } = await open(script, options);
      const events = eventsOf(agentx);
      await agentx.sessions.send((await newAgent(agentx, { mcpServers })).agentId, 'Go');
      await agentx.sessions.send((await newAgent(agentx)).agentId, 'Go');
      const [, facts, grown] = events.ofType('tool_result').map(({ result }) => JSON.parse(result));
      expect(grown).toBe('new');
      expect(model.requests.at(-1).tools).toEqual([]);
      await eventually(() => expect(isRunning(facts.pid)).toBe(false));
      expect(await codeOf(agentx.images.create({ containerId: 'app', mcpServers: ['other'] }))).toBe('FORBIDDEN');
    });
  });

  describe('a presentation', () => {
    it('goes through every status, and ends as a later one begins', async () => {
      const script = [{ text: 'Looking', ...calling('echo', { word: 'hi' }) }, 'Done'];
      const { agentx } = await open(script, { customTools: [echo] });
      const { agentId } = await newAgent(agentx);
      const statuses = [];
      const onUpdate = ({ status }) => status === statuses.at(-1) || statuses.push(status);
      const presentation = await agentx.presentations.create(agentId, { onUpdate });
      const sent = presentation.send('Go');
      expect(presentation.getState().conversations).toEqual([
        { role: 'user', blocks: [{ type: 'text', content: 'Go' }] },
      ]);
      await sent;
      expect(statuses).toEqual(['idle', 'thinking', 'responding', 'executing', 'thinking', 'responding', 'idle']);
      const call = {
        type: 'tool',
        toolName: 'echo',
        toolInput: { word: 'hi' },
        toolResult: 'Echo hi',
        status: 'completed',
      };
      expect(presentation.getState()).toMatchObject({
        streaming: null,
        conversations: [
          { role: 'user' },
          { role: 'assistant', isStreaming: false, blocks: [{ content: 'Looking' }, call], usage: { inputTokens: 10 } },
          { role: 'assistant', blocks: [{ content: 'Done' }] },
        ],
      });
      expect((await agentx.presentations.create(agentId)).getState()).toEqual(presentation.getState());
      presentation.reset();
      expect(presentation.getState()).toEqual({ conversations: [], streaming: null, status: 'idle' });
    });

    it('joins a turn in the middle of a reply, or of a question', async () => {
      const { agentx } = await open(undefined, { plugins: [stalling('Once upon')] });
      const { agentId } = await newAgent(agentx);
      const first = await agentx.presentations.create(agentId);
      const shown = nextEvent(agentx, 'text_delta');
      const sent = first.send('A story');
      await shown;
      const late = await agentx.presentations.create(agentId);
      expect(late.getState()).toMatchObject({
        status: 'responding',
        streaming: { blocks: [{ content: 'Once upon' }] },
      });
      expect(late.getState()).toEqual(first.getState());
      await late.interrupt();
      await sent;
      expect(late.getState()).toEqual(first.getState());

      const other = (await open([calling('write'), 'ok'], asking)).agentx;
      const agent = await newAgent(other);
      const asked = nextEvent(other, 'approval_request');
      const answered = other.sessions.send(agent.agentId, 'Go');
      const { data } = await asked;
      const joined = await other.presentations.create(agent.agentId);
      expect(joined.getState()).toMatchObject({ status: 'executing', approvals: [data] });
      await other.approvals.answer(agent.agentId, data.approvalId, true);
      await answered;
      expect(Object.keys(joined.getState()).sort()).toEqual(['conversations', 'status', 'streaming']);
    });

    it('reports each failure once, and ignores other agents', async () => {
      const { agentx } = await open([{ error: new InvalidRequestError('No') }, 'Elsewhere']);
      const { agentId } = await newAgent(agentx);
      const errors = [];
      const presentation = await agentx.presentations.create(agentId, {
        onError: (error) => errors.push(error.message),
      });
      await presentation.send('Go');
      await presentation.send(' ');
      await agentx.sessions.send((await newAgent(agentx)).agentId, 'Other');
      expect(errors).toEqual(['No', 'The message is empty.']);
      expect(presentation.getState()).toMatchObject({
        status: 'idle',
        conversations: [{ role: 'user' }, { role: 'error', message: 'No' }],
      });
    });
  });
}
