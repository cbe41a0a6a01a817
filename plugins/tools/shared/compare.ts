/** Comparing takes time with the square of this. */
export const MOST_CHANGED_LINES = 2000;
const LONGEST_NEW_TEXT = 250_000;

/** The unified diff of two texts. Throws if they differ in too many lines. */
export async function unifiedDiff(
  [oldName, newName]: readonly [string, string],
  before: string,
  after: string,
  context: number,
): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const texts = [oldName, newName, before, after, undefined, undefined] as const;
  const settings = { context, headerOptions: FILE_HEADERS_ONLY };
  // Against an empty text there is nothing to search for, so more lines can be afforded.
  if (!before && after.length <= LONGEST_NEW_TEXT) return createTwoFilesPatch(...texts, settings);
  // With a callback, the comparison yields to the event loop between its steps.
  const patch = await new Promise<string | undefined>((callback) => {
    createTwoFilesPatch(...texts, { ...settings, maxEditLength: MOST_CHANGED_LINES, callback });
  });
  if (patch === undefined)
    throw new Error(`The texts differ in more than ${MOST_CHANGED_LINES} lines. Compare smaller parts.`);
  return patch;
}
