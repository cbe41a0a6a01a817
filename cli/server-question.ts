import { type ApprovalAnswer, type ApprovalRequest, type JsonSchema, problemsWith } from 'toolpack-runtime/plugin';
import type { Terminal } from './terminal.js';

type ServerQuestion = Extract<ApprovalRequest, { kind: 'elicitation' }>;
type Ask = (question: string) => Promise<string>;

/** Puts an MCP server's question to the person, a form field by field. There is no "always", since each one differs. */
export function askServerQuestion(
  { question, form, signal }: ServerQuestion,
  terminal: Terminal,
): Promise<ApprovalAnswer> {
  if (!terminal.canAsk) return Promise.resolve({ approved: false, reason: 'There is no terminal to ask in.' });
  return terminal.exclusively(async (askInTerminal) => {
    const ask: Ask = async (text) => {
      const typed = await askInTerminal(text, { keepCase: true, signal });
      signal.throwIfAborted();
      return typed;
    };
    if (!/^y(es)?$/i.test(await ask(`${question}\n${form ? 'Answer it? ' : ''}[y]es, [N]o: `))) return false;
    const content: [string, unknown][] = [];
    for (const [name, field] of Object.entries((form?.properties ?? {}) as Record<string, JsonSchema>)) {
      const value = await askField(name, field, ask);
      if (value !== undefined) content.push([name, value]);
      else if ((form?.required as string[] | undefined)?.includes(name))
        return { approved: false, reason: `"${name}" was left empty.` };
    }
    return { approved: true, content: Object.fromEntries(content) };
  });
}

/** Asks until the answer fits. An empty line gives the default, or nothing. */
async function askField(name: string, field: JsonSchema, ask: Ask): Promise<unknown> {
  const { title = name, description, type, default: preset } = field;
  const choices = type === 'boolean' ? ['yes', 'no'] : choicesOf((field.items ?? field) as JsonSchema);
  const hints = [description, choices.join(', '), type === 'array' && 'several with commas'].filter(Boolean);
  const label = `${title}${hints.length > 0 ? ` (${hints.join('; ')})` : ''}${preset === undefined ? '' : ` [${preset}]`}: `;
  for (let problems = ''; ; ) {
    const typed = await ask(problems ? `${problems}\n${label}` : label);
    if (!typed) return preset;
    const value = typedValue(typed, type);
    problems = await problemsWith(field, value);
    if (!problems) return value;
  }
}

function choicesOf(field: JsonSchema): unknown[] {
  const titled = (field.oneOf ?? field.anyOf ?? []) as JsonSchema[];
  return (field.enum as unknown[]) ?? titled.map(({ const: value, title }) => (title ? `${value} = ${title}` : value));
}

function typedValue(typed: string, type: unknown): unknown {
  if (type === 'array') return typed.split(',').map((item) => item.trim());
  if (type === 'boolean' && /^(y(es)?|true|no?|false)$/i.test(typed)) return /^[yt]/i.test(typed);
  return (type === 'number' || type === 'integer') && Number.isFinite(Number(typed)) ? Number(typed) : typed;
}
