import { fault, messageOf } from 'toolpack-runtime/plugin';

/** Parsing takes time and memory for each value, and a frame has room for millions. */
const MOST_VALUES = 150_000;
const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [...'"\\,[{'].map((mark) => mark.charCodeAt(0));

export function parseFrame(frame: Buffer): unknown {
  if (frame.length > MOST_VALUES && valuesIn(frame) > MOST_VALUES)
    throw fault('FRAME_INVALID', `A frame holds at most ${MOST_VALUES} values.`);
  try {
    return JSON.parse(String(frame));
  } catch (error) {
    throw fault('FRAME_UNREADABLE', `The frame is not JSON: ${messageOf(error)}`);
  }
}

/** Counts only until there are too many. */
function valuesIn(frame: Buffer): number {
  let count = 0;
  for (let at = 0; at < frame.length && count <= MOST_VALUES; at++) {
    const byte = frame[at];
    if (byte === COMMA || byte === BRACKET || byte === BRACE) count++;
    else if (byte === QUOTE)
      for (at++; at < frame.length && frame[at] !== QUOTE; at++) if (frame[at] === BACKSLASH) at++;
  }
  return count;
}
