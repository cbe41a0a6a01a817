// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what is being removed

/** Colours and cursor moves, titles and links, and the short sequences, in the grammar of ECMA-48. */
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?/g;

/** What a person would see of output that was written for a terminal. A progress bar leaves its last state. */
export function withoutTerminalCodes(text: string): string {
  const lastDrawn = (line: string): string => line.slice(line.replace(/(?<!\r)\r+$/, '').lastIndexOf('\r') + 1);
  // CR alone also ends the lines of some data.
  const isData = !text.includes('\n') && !text.includes('%') && !text.includes('\x1b');
  return (isData ? text.replaceAll('\r', '\n') : text)
    .replace(ESCAPE_SEQUENCE, '')
    .replace(/[^\n]\x08|\x07/gu, '')
    .split('\n')
    .map(lastDrawn)
    .join('\n');
}
