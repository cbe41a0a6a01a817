import { type ApprovalRequest, cutText } from 'toolpack-runtime/plugin';
import type { Approver } from '../sdk/index.js';
import { askServerQuestion } from './server-question.js';
import type { Terminal } from './terminal.js';

const LONGEST_VALUE = 1500;

/** Neither --yes nor "always" answers for such a call. */
export const leavesSandbox = (toolName: unknown): boolean => toolName === 'exec.run_outside_sandbox';

export function noTerminalFor(subject: string): string {
  const advice = leavesSandbox(subject) ? 'Only a person can let a command out.' : 'Pass --yes to approve every call.';
  return `It needs approval, and there is no terminal to ask in. ${advice}`;
}

/** Asks at the terminal. "Always" holds for that tool until the command ends. */
export function terminalApprover(terminal: Terminal): Approver {
  const always = new Set<string>();
  return (request) => {
    if (request.kind === 'elicitation') return askServerQuestion(request, terminal);
    const subject = request.kind === 'tool' ? request.name : request.kind;
    if (!terminal.canAsk) return { approved: false, reason: noTerminalFor(subject) };
    return terminal.exclusively(async (ask) => {
      if (always.has(subject)) return true;
      const mayLast = !leavesSandbox(subject);
      const answer = await ask(`${request.question}\n${details(request)}[y]es, ${mayLast ? '[a]lways, ' : ''}[N]o: `);
      if (mayLast && /^a(lways)?$/.test(answer)) always.add(subject);
      return /^(y(es)?|a(lways)?)$/.test(answer);
    });
  };
}

function details(request: ApprovalRequest): string {
  if (request.kind === 'plan')
    return request.plan.steps
      .map(
        ({ number, description, status }) =>
          `  ${number}. ${description}${status === 'pending' ? '' : ` (${status})`}\n`,
      )
      .join('');
  if (request.kind !== 'tool') return '';
  // What a shell would run is never shortened: the dangerous part could be at the end.
  const limit = request.tool.effects?.includes('shell') ? Number.POSITIVE_INFINITY : LONGEST_VALUE;
  const lines = Object.entries(request.arguments).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
    const shown = text.length > limit ? `${cutText(text, limit)}… (${text.length} characters in all)` : text;
    return `  ${name}: ${shown.replaceAll('\n', '\n    ')}\n`;
  });
  return lines.join('');
}
