import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { totalUsage } from '../../plugins/agents/shared/totals.js';
import type { PlanOutline, Presentation, PresentationState } from '../../sdk/agents/portable.js';
import type { Server } from '../connection.js';
import { shortfallOf, tokens } from '../shared/format.js';
import { useFocus } from '../shared/forms.js';
import { Empty, Pending, Problem } from '../shared/notices.js';
import { Question, Steps } from '../shared/question.js';
import { useLoaded } from '../shared/use-async.js';
import { useRecord } from '../shared/use-record.js';
import { Composer, useDraft } from './composer.js';
import { Message } from './message.js';
import { useEndOfLog } from './use-end-of-log.js';

const DOING = { idle: '', thinking: 'Thinking…', responding: 'Writing…', executing: 'Running tools…' };

interface Props {
  readonly server: Server;
  readonly agentId: string;
}

export function Chat({ server, agentId }: Props): VNode {
  const { agentx } = server;
  const opened = useLoaded(
    async (signal) => {
      const presentation = await agentx.presentations.create(agentId);
      if (signal.aborted) presentation.dispose();
      signal.addEventListener('abort', () => presentation.dispose());
      return presentation;
    },
    [agentx, agentId],
  );
  return opened.value ? (
    <Conversation server={server} agentId={agentId} presentation={opened.value} />
  ) : (
    <Pending of={opened} />
  );
}

function Conversation({ server, agentId, presentation }: Props & { presentation: Presentation }): VNode {
  const state = usePresentation(presentation);
  const { conversations, streaming, status, approvals = [], plan } = state;
  const [draft, setDraft] = useDraft(agentId);
  const [problem, setProblem] = useState<string>();
  const { messages: stored = [], turns = [] } = useRecord(server.agentx, agentId).value ?? {};
  const box = useFocus<HTMLTextAreaElement>();
  const log = useEndOfLog();
  const isBusy = status !== 'idle';

  useEffect(
    () =>
      presentation.onError(({ message }) => {
        // A failed turn is in the conversation already.
        const last = presentation.getState().conversations.at(-1);
        if (last?.role !== 'error' || last.message !== message) setProblem(message);
      }),
    [presentation],
  );

  async function send(): Promise<void> {
    const before = presentation.getState().conversations.length;
    setDraft(() => '');
    setProblem(undefined);
    log.follow();
    await presentation.send(draft);
    const wasRefused = presentation.getState().conversations.length === before;
    if (wasRefused) setDraft((typedSince) => draft + typedSince);
  }

  const messages = streaming ? [...conversations, streaming] : conversations;
  const spent = totalUsage(stored, turns);
  const doing = approvals.length > 0 ? 'Waiting for your answer' : DOING[status];

  return (
    <>
      <div
        ref={log.element}
        class="scroll"
        role="log"
        aria-label="Conversation"
        aria-busy={isBusy}
        onScroll={log.onScroll}
      >
        {messages.length === 0 && (
          <Empty title="No messages yet">
            <p>Enter sends, Shift+Enter starts a new line, and Esc interrupts.</p>
          </Empty>
        )}
        <div class="column messages">
          {messages.map((message, index) => (
            <Message key={index} message={message} />
          ))}
          {approvals.map((approval) => (
            <Question
              key={approval.approvalId}
              agentx={server.agentx}
              agentId={agentId}
              approval={approval}
              onAnswered={() => box.current?.focus()}
            />
          ))}
        </div>
      </div>
      <div class="column dock">
        {plan && !approvals.some(({ kind }) => kind === 'plan') && <Plan plan={plan} isBusy={isBusy} />}
        <Problem message={problem} />
        <Composer
          box={box}
          text={draft}
          isBusy={isBusy}
          isOnline={server.isOnline}
          onChange={(text) => setDraft(() => text)}
          onSend={send}
          onInterrupt={() => presentation.interrupt()}
        />
        <footer>
          <small role="status">{doing || shortfallOf(turns.at(-1))}</small>
          <small>{spent.inputTokens + spent.outputTokens > 0 && `Tokens: ${tokens(spent)}`}</small>
        </footer>
      </div>
    </>
  );
}

function Plan({ plan, isBusy }: { plan: PlanOutline; isBusy: boolean }): VNode {
  const done = plan.steps.filter(({ status }) => status === 'completed').length;
  return (
    <details class="card plan" aria-label="Plan" open={isBusy}>
      <summary>
        <strong>Plan</strong>
        <span class="gist">{plan.summary}</span>
        <small>
          {done} of {plan.steps.length}
        </small>
      </summary>
      <Steps plan={plan} />
    </details>
  );
}

/** Draws once a frame at most, however fast the text comes. */
function usePresentation(presentation: Presentation): PresentationState {
  const [state, setState] = useState(presentation.getState());
  useEffect(() => {
    let frame = 0;
    return presentation.onUpdate((next) => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => setState(next));
    });
  }, [presentation]);
  return state;
}
