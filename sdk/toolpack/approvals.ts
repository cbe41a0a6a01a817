import { callsOf, type Entry, InvalidRequestError, isRecord } from 'toolpack-runtime/plugin';
import { isPlain } from '../../kit/values.js';

/** Refuses a yes that would be lost, and any answer that could be taken for that of a call which is yet to be made. */
export function checkApprovals(approvals: unknown, entries: readonly Entry[]): void {
  if (!isPlain(approvals)) throw new InvalidRequestError('"approvals" must be an object of answers by call id.');
  const lastSaid = entries.findLast(({ role }) => role !== 'tool');
  const idsIn = (some: readonly Entry[]): Set<string> => new Set(some.flatMap(callsOf).map(({ id }) => id));
  const [known, last] = [idsIn(entries), idsIn(lastSaid ? [lastSaid] : [])];
  const answered = new Set(entries.flatMap((entry) => (entry.role === 'tool' ? entry.callId : [])));

  for (const [id, answer] of Object.entries(approvals)) {
    const approved = isRecord(answer) ? answer.approved : answer;
    if (typeof approved !== 'boolean')
      throw new InvalidRequestError(`approvals["${id}"] must be true, false or { approved, reason }.`);
    if (!known.has(id)) {
      throw new InvalidRequestError(
        `"approvals" names the call "${id}", which is not in "messages". Append the messages of the response that asked.`,
      );
    }
    if (approved && !last.has(id) && !answered.has(id)) {
      throw new InvalidRequestError(
        `The call "${id}" cannot run, because other messages follow it. Send the approval first, and new messages afterwards.`,
      );
    }
  }
}
