import type { Piece } from './encoder.js';

/**
 * Joins neighbouring parts of one role into one message, for APIs whose turns must alternate from user to user.
 * `filler` is a user's part that stands in where the conversation starts or ends otherwise.
 */
export function alternatingTurns(history: readonly Piece[], partsField: string, filler: Piece): Buffer[] {
  const parts = history[0]?.role === filler.role ? [...history] : [filler, ...history];
  if (parts.at(-1)?.role !== filler.role) parts.push(filler);

  const other = parts.find(({ role }) => role !== filler.role)?.role;
  const opening = (role?: string): string => `{"role":"${role}","${partsField}":[`;
  const [comma, toUser, toOther] = [
    Buffer.from(','),
    Buffer.from(`]},${opening(filler.role)}`),
    Buffer.from(`]},${opening(other)}`),
  ];
  const pieces: Buffer[] = [];
  let previous: string | undefined;
  for (const { role, json } of parts) {
    if (previous === undefined) pieces.push(Buffer.from(opening(role)), json);
    else pieces.push(role === previous ? comma : role === other ? toOther : toUser, json);
    previous = role;
  }
  pieces.push(Buffer.from(']}'));
  return pieces;
}
