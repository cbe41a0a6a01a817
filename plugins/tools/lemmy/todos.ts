import type { Infer, Session, ToolContext, ToolOutput } from 'toolpack-runtime/plugin';
import { choice, list, object, text } from 'toolpack-runtime/plugin';
import { tool } from '../shared/pack.js';
import { listing, output } from '../shared/results.js';

const todoSchema = object({
  content: text('What to do', { minLength: 1 }),
  status: choice('', ['pending', 'in_progress', 'completed']),
  priority: choice('', ['high', 'medium', 'low']),
  id: text('Unique in the list'),
});
type Todo = Infer<typeof todoSchema>;

function boardOf(session: Session): { todos: readonly Todo[] } {
  return session.state('lemmy.todos', () => ({ todos: [] }));
}

function describe(context: ToolContext, todos: readonly Todo[]): ToolOutput {
  const count = (wanted: Todo['status']): number => todos.filter(({ status }) => status === wanted).length;
  const lines = todos.map(({ id, status, priority, content }) => `${id}. [${status}, ${priority}] ${content}`);
  return output(listing(context, lines, 'Keep the list shorter.') || 'The todo list is empty.', {
    todos: todos.map((todo) => ({ ...todo })),
    total: todos.length,
    pending: count('pending'),
    in_progress: count('in_progress'),
    completed: count('completed'),
  });
}

export const todoReadTool = tool({
  name: 'TodoRead',
  category: 'productivity',
  description: "Show this session's todo list.",
  effects: [],
  parameters: object({}),
  execute: (_args, context) => describe(context, boardOf(context.session).todos),
});

export const todoWriteTool = tool({
  name: 'TodoWrite',
  category: 'productivity',
  description: "Replace this session's todo list, to plan and track work of several steps.",
  effects: [],
  parameters: object({ todos: list('The whole list', todoSchema, { maxItems: 500 }) }),
  execute({ todos }, context) {
    const repeated = todos.find(({ id }, index) => todos.findIndex((other) => other.id === id) < index);
    if (repeated) throw new Error(`Two todos have the id "${repeated.id}". The list is unchanged.`);
    boardOf(context.session).todos = todos;
    return describe(context, todos);
  },
});
