import { Fragment, type VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from 'toolpack-runtime/plugin';
import { totalUsage } from '../../plugins/agents/shared/totals.js';
import type { PlanOutline, Presentation, PresentationState, TurnSummary } from '../../sdk/agents/portable.js';
import type { Server } from '../connection.js';
import { shortfallOf, tokens } from '../shared/format.js';
import { useFocus } from '../shared/forms.js';
import { Empty, Pending, Problem } from '../shared/notices.js';
import { Question, Steps } from '../shared/question.js';
import { useLoaded } from '../shared/use-async.js';
import { useRecord } from '../shared/use-record.js';
import { Composer, useDraft } from './composer.js';
import { endingsOf } from './endings.js';
import { Message } from './message.js';
import { useEndOfLog } from './use-end-of-log.js';
import { useRetryWait } from './use-retry-wait.js';
import { useSteering } from './use-steering.js';

const DOING = { idle: '', thinking: 'Thinking…', responding: 'Writing…', executing: 'Running tools…' };
const RESTORE = { undo: 'Undo file changes', redo: 'Redo' };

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
  const { agentx } = server;
  const state = usePresentation(presentation);
  const { conversations, streaming, status, approvals = [], plan } = state;
  const [draft, setDraft] = useDraft(agentId);
  const [problem, setProblem] = useState<string>();
  const record = useRecord(agentx, agentId).value ?? { messages: [], turns: [], isQuiet: false };
  const [steering, steer] = useSteering(agentx, agentId);
  const box = useFocus<HTMLTextAreaElement>();
  const log = useEndOfLog();
  const isBusy = status !== 'idle';
  const retryWait = useRetryWait(agentx, agentId, isBusy);

  useEffect(
    () =>
      presentation.onError(({ message }) => {
        // A failed turn is in the conversation already.
        const last = presentation.getState().conversations.at(-1);
        if (last?.role !== 'error' || last.message !== message) setProblem(message);
      }),
    [presentation],
  );

  /** Shows why `work` was refused, unless it came to a turn, which shows its own failure. */
  async function post(work: () => Promise<unknown>, onRefused?: () => void): Promise<void> {
    const before = presentation.getState().conversations.length;
    setProblem(undefined);
    log.follow();
    box.current?.focus();
    const problem = await work().then(() => undefined, messageOf);
    if (presentation.getState().conversations.length > before) return;
    if (problem) setProblem(problem);
    onRefused?.();
  }

  function send(): void {
    const giveBack = (): void => setDraft((typedSince) => draft + typedSince);
    setDraft(() => '');
    void post(() => (isBusy ? steer(draft) : presentation.send(draft)), giveBack);
  }

  async function restore(way: 'undo' | 'redo'): Promise<void> {
    const { request } = await agentx.sessions[way](agentId);
    if (request === undefined) setProblem(`There is nothing to ${way}.`);
  }

  const messages = streaming ? [...conversations, streaming] : conversations;
  const endings = endingsOf(messages, record, isBusy);
  const spent = totalUsage(record.messages, record.turns);
  const doing = approvals.length > 0 ? 'Waiting for your answer' : (isBusy && retryWait) || DOING[status];
  const canAct = !isBusy && server.isOnline;
  const hasCalled = record.messages.some(({ role }) => role === 'tool');
  const hasUndone = record.messages.some((message) => message.role === 'user' && message.content === '/undo');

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
            <Fragment key={index}>
              <Ending turn={endings.get(index)} />
              <Message message={message} />
            </Fragment>
          ))}
          <Ending
            turn={endings.get(messages.length)}
            onRetry={canAct ? () => post(() => agentx.sessions.retry(agentId)) : undefined}
          />
          {steering.map((text, index) => (
            <p key={index} class="user plain pending" title="The agent reads this at its next step">
              {text}
            </p>
          ))}
          {approvals.map((approval) => (
            <Question
              key={approval.approvalId}
              agentx={agentx}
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
          <small role="status">{doing}</small>
          {canAct &&
            ([hasCalled && 'undo', hasUndone && 'redo'] as const).map(
              (way) =>
                way && (
                  <button key={way} type="button" class="plain-button" onClick={() => post(() => restore(way))}>
                    {RESTORE[way]}
                  </button>
                ),
            )}
          <small>{spent.inputTokens + spent.outputTokens > 0 && `Tokens: ${tokens(spent)}`}</small>
        </footer>
      </div>
    </>
  );
}

function Ending({ turn, onRetry }: { turn?: TurnSummary; onRetry?: () => void }): VNode | null {
  const reason = turn && shortfallOf(turn);
  const offersRetry = onRetry && (reason || turn?.status === 'failed');
  if (!reason && !offersRetry) return null;
  return (
    <p class="ending">
      {reason && <small>{reason}</small>}
      {offersRetry && (
        <button type="button" onClick={onRetry}>
          Retry
        </button>
      )}
    </p>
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
          {plan.isInterrupted && 'Interrupted at '}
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
