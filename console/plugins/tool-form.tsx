import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CALLER_PREFIX, type CallResult, type ToolInfo } from '../../plugins/agents/shared/admin.js';
import type { Approval } from '../../sdk/agents/portable.js';
import type { Admin, Server } from '../connection.js';
import { useKept } from '../session.js';
import { asText, duration } from '../shared/format.js';
import { type Binding, containerIdOf, Field, submitting } from '../shared/forms.js';
import { Picture } from '../shared/markdown.js';
import { Mark, Problem } from '../shared/notices.js';
import { Effects, Question } from '../shared/question.js';
import { useAction } from '../shared/use-async.js';
import { argumentsOf, parseArguments, type Typed, typedOf } from './arguments.js';
import { ParameterField } from './parameter-field.js';
import { parametersOf } from './parameters.js';

interface Props {
  readonly server: Server;
  readonly admin: Admin;
  readonly tool: ToolInfo;
  readonly container: Binding;
}

export function ToolForm({ server: { agentx, isOnline }, admin, tool, container }: Props): VNode {
  const parameters = parametersOf(tool.parameters);
  const [typed, setTyped] = useKept<Typed>(`fields of ${tool.name}`, new Map());
  /** All the arguments as one object, for what a schema's `properties` do not tell. */
  const [json, setJson] = useKept<string | undefined>(`JSON of ${tool.name}`, undefined);
  const [questions, setQuestions] = useState<readonly Approval[]>([]);
  const [result, setResult] = useKept<CallResult | undefined>(`result of ${tool.name}`, undefined);
  const callerId = useRef('');
  const button = useRef<HTMLButtonElement>(null);
  const calling = useAction();
  const outcome = useReveal(result ?? questions.at(-1));

  // It fails only if the call has ended meanwhile.
  const stop = (): void => void (callerId.current && agentx.sessions.interrupt(callerId.current).catch(() => {}));
  // Nobody could answer the call's questions or see its result any more.
  useLayoutEffect(() => stop, []);

  async function call(): Promise<void> {
    setResult(undefined);
    const given = json === undefined ? argumentsOf(parameters, typed) : parseArguments(json);
    const agentId = CALLER_PREFIX + crypto.getRandomValues(new Uint32Array(3)).join('-');
    const stopListening = admin.on('admin.question', (question) => {
      if (question.agentId === agentId) setQuestions((open) => [...open, question.approval]);
    });
    callerId.current = agentId;
    try {
      const params = { containerId: containerIdOf(container), agentId, name: tool.name, arguments: given };
      setResult(await admin.request('admin.callTool', params));
    } finally {
      callerId.current = '';
      stopListening();
      setQuestions([]);
    }
  }

  async function toggleJson(): Promise<void> {
    if (json === undefined) return setJson(asText(argumentsOf(parameters, typed)));
    setTyped(typedOf(parameters, parseArguments(json)));
    setJson(undefined);
  }

  function onAnswered(approval: Approval): void {
    setQuestions((open) => open.filter((other) => other !== approval));
    button.current?.focus();
  }

  return (
    <>
      <form class="card form" aria-label={tool.name} onSubmit={submitting(() => calling.run(call))}>
        <header>
          <h2 class="name">{tool.name}</h2>
          <Effects effects={tool.effects} />
        </header>
        <p class="quiet plain">{tool.description}</p>
        {json === undefined ? (
          parameters.map((parameter) => (
            <ParameterField
              key={parameter.name}
              parameter={parameter}
              value={typed.get(parameter.name) ?? ''}
              onChange={(value) => setTyped(new Map(typed).set(parameter.name, value))}
            />
          ))
        ) : (
          <Field label="Arguments" aside="as JSON" value={json} onChange={setJson}>
            {(control) => <textarea {...control} class="name tall" spellcheck={false} />}
          </Field>
        )}
        <Problem message={calling.problem} />
        <footer>
          <button ref={button} type="submit" class="primary" disabled={!isOnline} aria-disabled={calling.isRunning}>
            Call
          </button>
          {calling.isRunning && (
            <button type="button" onClick={stop}>
              Stop
            </button>
          )}
          {json === undefined && parameters.some(({ kind }) => kind === 'text' || kind === 'json') && (
            <small class="keys">Shift+Enter starts a new line</small>
          )}
          <button type="button" class="plain-button" onClick={() => calling.run(toggleJson)}>
            {json === undefined ? 'Write as JSON' : 'Back to the form'}
          </button>
        </footer>
      </form>
      {questions.map((approval) => (
        <Question
          key={approval.approvalId}
          agentx={agentx}
          agentId={callerId.current}
          approval={approval}
          onAnswered={() => onAnswered(approval)}
        />
      ))}
      <div ref={outcome} aria-live="polite">
        {result && <Result result={result} />}
      </div>
    </>
  );
}

function Result({ result: { content, images = [], isError, duration: ms } }: { result: CallResult }): VNode {
  return (
    <section class="card details" aria-label="Result">
      <header>
        <Mark status={isError ? 'error' : 'completed'} />
        <h2>{isError ? 'Failed' : 'Result'}</h2>
        <small>{duration(ms)}</small>
      </header>
      <pre class="result">{content}</pre>
      {images.map(
        ({ source }, index) =>
          source.type === 'data' && <Picture key={index} url={`data:${source.mimeType};base64,${source.data}`} />,
      )}
    </section>
  );
}

/** Scrolls an element into view whenever there is `news`, which a long form would hide. */
function useReveal(news: unknown): RefObject<HTMLDivElement | null> {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (news) element.current?.scrollIntoView({ block: 'nearest' });
  }, [news]);
  return element;
}
