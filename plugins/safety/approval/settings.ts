import { type ApprovalAnswer, type ApprovalRequest, type Awaitable, type Run, typed } from 'toolpack-runtime/plugin';

/** Answers for a person. Returning nothing leaves the question to `approvalAsk` taps, and then to no. */
export type Approver = (request: ApprovalRequest, run: Run) => Awaitable<ApprovalAnswer | undefined>;

export const approvalSettings = {
  approve: typed<Approver>('A function that approves or refuses the calls that policy asks about'),
};
