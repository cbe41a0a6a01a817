import { type ApprovalRequest, cutText } from 'toolpack-runtime/plugin';
import type { Approver } from '../sdk/index.js';
import { Allowances, chosenIn } from './allowances.js';
import { askServerQuestion } from './server-question.js';
import type { Terminal } from './terminal.js';

const LONGEST_VALUE = 1500;

/** --yes does not answer for such a call. */
export const leavesSandbox = (toolName: unknown): boolean => toolName === 'exec.run_outside_sandbox';

export function noTerminalFor(toolName: unknown): string {
  const advice = leavesSandbox(toolName) ? 'Only a person can let a command out.' : 'Pass --yes to approve every call.';
  return `It needs approval, and there is no terminal to ask in. ${advice}`;
}

/** Asks at the terminal. */
export function terminalApprover(terminal: Terminal): Approver {
  const allowances = new Allowances();
  return async (request) => {
    if (request.kind === 'elicitation') return askServerQuestion(request, terminal);
    if (!terminal.canAsk) {
      const reason = noTerminalFor(request.kind === 'tool' && request.name);
      return (await allowances.cover(request)) || { approved: false, reason };
    }
    return terminal.exclusively(async (ask) => {
      if (await allowances.cover(request)) return true;
      const offers = allowances.offersFor(request);
      const meanings = offers.map(({ word, meaning }) => `"${word}" ${meaning}\n`).join('');
      const keys = offers.map(({ word }) => `[${word[0]}]${word.slice(1)}, `).join('');
      const answer = await ask(`${request.question}\n${details(request)}${meanings}[y]es, ${keys}[N]o: `);
      const chosen = chosenIn(offers, answer);
      if (chosen) terminal.say(await chosen.take(), 'dim');
      return chosen !== undefined || /^(y(es)?|a(lways)?)$/.test(answer);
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
  return lines.join('') + (request.preview ? `${request.preview.trimEnd().replace(/^/gm, '  ')}\n` : '');
}
