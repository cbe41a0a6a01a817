import type { AgentMessage, UserMessage, UserPart } from '../../plugins/agents/shared/records.js';
import { type Call, resultRows } from './calls.js';
import type { Layout } from './layout.js';
import type { View } from './view.js';

const TURNS_SHOWN = 5;
const LINES_SHOWN = 12;

/** What the person said. A long paste is shown by its start. */
export function messageRows(text: string, layout: Layout): string[] {
  const lines = text.split('\n');
  const shown = lines.slice(0, LINES_SHOWN).flatMap((line, at) => {
    const marker =
      (at === 0 ? layout.paint('cyan', '› ') : '  ') +
      (/^ {0,8}/.exec(line.replaceAll('\t', '    '))?.[0] ?? '').slice(0, layout.width / 4);
    return layout.paragraph(line.length > 2000 ? `${line.slice(0, 2000).trim()}…` : line.trim(), 'bold', marker);
  });
  return lines.length > LINES_SHOWN
    ? [...shown, ...layout.paragraph(`… ${lines.length} lines in all`, 'dim', '  ')]
    : shown;
}

/** What goes with a message, by its name. That of a text is its first line. */
export function attachmentRows(parts: readonly UserPart[], layout: Layout): string[] {
  const nameOf = (part: UserPart): string =>
    part.type === 'text'
      ? part.text.replace(/^\[(.*?)]\n.*/s, '$1')
      : (part.type === 'file' && part.filename) || part.type;
  return parts.map((part) => `  ${layout.line(`+ ${nameOf(part)}`, 'dim', layout.width - 2)}`);
}

function sentRows(content: UserMessage['content'], layout: Layout): string[] {
  if (typeof content === 'string') return messageRows(content, layout);
  const [first, ...others] = content;
  if (first?.type !== 'text') return attachmentRows(content, layout);
  return [...messageRows(first.text, layout), ...attachmentRows(others, layout)];
}

/** Shows the last turns of a conversation that is taken up again. */
export function recap(messages: readonly AgentMessage[], view: View): void {
  const { layout } = view;
  const starts = messages.flatMap(({ role }, at) => (role === 'user' ? at : []));
  if (starts.length > TURNS_SHOWN)
    view.report(layout.paragraph(`The last ${TURNS_SHOWN} of ${starts.length} turns`, 'dim'));
  const calls = new Map<string, Call>();
  for (const message of messages.slice(starts.at(-TURNS_SHOWN))) {
    if (message.role === 'error') view.report(layout.paragraph(message.content, 'red'));
    else if (message.role === 'tool') {
      const call = calls.get(message.toolCallId) ?? { name: message.toolResult.name, input: {} };
      // A stored duration includes the wait for approval, and would mislead.
      view.report(resultRows(call, { ...message, duration: undefined }, layout), 'calls');
    } else {
      const { role, content } = message;
      if (role === 'user') {
        view.print(sentRows(content, layout));
        continue;
      }
      for (const part of typeof content === 'string' ? [{ type: 'text', text: content } as const] : content) {
        if (part.type === 'tool-call') calls.set(part.id, { name: part.name, input: part.input });
        else if (part.type === 'text') view.stream(part.text);
      }
      view.endReply();
    }
  }
}
