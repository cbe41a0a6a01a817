import { answerTo, type Converse, promptFor, type Task, TOOL_COUNT } from './job.js';

export interface Workload extends Task {
  readonly title: string;
  readonly conversations: number;
  /** Counted from the start of the process, with no conversation before it. */
  readonly isCold?: boolean;
}

const SHORT = { rounds: 0, padding: 0, deltas: 20, conversations: 1 };

export const WORKLOADS = {
  cold: { ...SHORT, title: 'Cold start to first answer', isCold: true },
  rounds50: { ...SHORT, title: '50 tool rounds', rounds: 50 },
  rounds500: { ...SHORT, title: '500 tool rounds', rounds: 500 },
  stream: { ...SHORT, title: '50,000 text deltas', deltas: 50_000 },
  arguments: { ...SHORT, title: '200 kB of arguments', rounds: 1, padding: 200_000 },
  fanout: { ...SHORT, title: '500 conversations at once', rounds: 3, conversations: 500 },
} satisfies Record<string, Workload>;
export type WorkloadName = keyof typeof WORKLOADS;

/** Calls every tool once, which leaves imports and first-use work out of a warm figure. */
export const WARM_UP: Workload = { ...SHORT, title: 'Warm-up', rounds: TOOL_COUNT };

/** Holds a workload's conversations, and throws unless each ends with the right answer. */
export async function perform(converse: Converse, workload: Workload): Promise<void> {
  const expected = answerTo(workload).join('');
  const hold = async (): Promise<void> => {
    let answer = '';
    const onText = (delta: string): void => {
      answer += delta;
    };
    await converse(promptFor(workload), onText, new AbortController().signal);
    if (answer !== expected) throw new Error(`The answer is wrong: "${answer.slice(0, 100)}"`);
  };
  await Promise.all(Array.from({ length: workload.conversations }, hold));
}

/** Of all threads of this process so far. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
