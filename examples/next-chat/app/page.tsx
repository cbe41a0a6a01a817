'use client';
import { useChat } from '@ai-sdk/react';
import { getToolName, isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses, type UIMessage } from 'ai';
import type { ReactNode } from 'react';

type Answer = (response: { id: string; approved: boolean }) => unknown;

export default function Chat(): ReactNode {
  const { messages, sendMessage, addToolApprovalResponse, status, error } = useChat({
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  return (
    <main>
      {messages.map(({ id, role, parts }) => (
        <section key={id}>
          <h3>{role === 'user' ? 'You' : 'Assistant'}</h3>
          {parts.map((part, index) => (
            <Part key={index} part={part} answer={addToolApprovalResponse} />
          ))}
        </section>
      ))}
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: String(form.get('text')) })}>
        <input name="text" aria-label="Message" required size={50} />
        <button type="submit" disabled={status === 'submitted' || status === 'streaming'}>
          Send
        </button>
      </form>
    </main>
  );
}

function Part({ part, answer }: { part: UIMessage['parts'][number]; answer: Answer }): ReactNode {
  if (part.type === 'text') return <p style={{ whiteSpace: 'pre-wrap' }}>{part.text}</p>;
  if (!isToolUIPart(part)) return null;
  return (
    <fieldset>
      <legend>
        {getToolName(part)} {JSON.stringify(part.input)}
      </legend>
      {part.state === 'approval-requested' &&
        [true, false].map((approved) => (
          <button key={String(approved)} type="button" onClick={() => answer({ id: part.approval.id, approved })}>
            {approved ? 'Approve' : 'Deny'}
          </button>
        ))}
      {part.state === 'output-available' && JSON.stringify(part.output)}
      {part.state === 'output-error' && part.errorText}
      {part.state === 'output-denied' && 'Denied'}
    </fieldset>
  );
}
