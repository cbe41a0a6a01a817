import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentX, Approval, PlanOutline } from '../../sdk/agents/portable.js';
import { asText, spelledOut } from './format.js';
import { Mark, Problem } from './notices.js';
import { useAction } from './use-async.js';

interface Props {
  readonly agentx: AgentX;
  readonly agentId: string;
  readonly approval: Approval;
  onAnswered(): void;
}

/** It never takes the focus: a key meant for something else must not approve a call. */
export function Question({ agentx, agentId, approval, onAnswered }: Props): VNode {
  const { approvalId, question, effects, input, preview, plan } = approval;
  const [reason, setReason] = useState('');
  const answering = useAction();
  function answer(approved: boolean): void {
    answering.run(() =>
      agentx.approvals.answer(agentId, approvalId, approved, reason.trim() || undefined).then(onAnswered),
    );
  }

  return (
    <section class="card question" aria-label="Approval">
      <header>
        <strong role="alert">{spelledOut(question)}</strong>
        <Effects effects={effects} />
      </header>
      {input && <Arguments input={input} />}
      {preview && <Preview text={preview} />}
      {plan && <Steps plan={plan} />}
      <Problem message={answering.problem} />
      <footer>
        <input
          type="text"
          aria-label="Reason"
          placeholder="A note for the agent (optional)"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
        <button type="button" onClick={() => answer(false)}>
          Deny
        </button>
        <button type="button" class="primary" onClick={() => answer(true)}>
          Approve
        </button>
      </footer>
    </section>
  );
}

function Preview({ text }: { text: string }): VNode {
  const isDiff = text.startsWith('--- ');
  return (
    <pre class="preview">
      {spelledOut(text)
        .split(/^/m)
        .map((line) =>
          isDiff && line[0] === '+' ? <ins>{line}</ins> : isDiff && line[0] === '-' ? <del>{line}</del> : line,
        )}
    </pre>
  );
}

export function Effects({ effects = [] }: { effects?: readonly string[] }): VNode {
  return (
    <>
      {effects.map((effect) => (
        <span key={effect} class="tag">
          {effect}
        </span>
      ))}
    </>
  );
}

/** In full: what matters could be at the end. */
export function Arguments({ input }: { input: Readonly<Record<string, unknown>> }): VNode {
  return (
    <dl class="pairs">
      {Object.entries(input).map(([name, value]) => (
        <div key={name}>
          <dt>{spelledOut(name)}</dt>
          <dd>
            <pre>{spelledOut(asText(value))}</pre>
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Steps({ plan }: { plan: PlanOutline }): VNode {
  return (
    <ol class="steps">
      {plan.steps.map(({ id, description, status }) => (
        <li key={id}>
          <Mark status={status} />
          {description}
        </li>
      ))}
    </ol>
  );
}
