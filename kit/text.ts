/**
 * The first `length` UTF-16 units of `text` or a few less, so that no character is split.
 * @example const title = cutText(prompt, 80);
 */
export function cutText(text: string, length: number): string {
  if (text.length <= length) return text;
  // The segmenter is given only the neighbourhood of the cut, since its cost grows with the whole text.
  const from = Math.max(0, length - 64);
  const character = new Intl.Segmenter().segment(text.slice(from, length + 64)).containing(length - from);
  return text.slice(0, from + (character?.index ?? 0)).toWellFormed();
}

/**
 * A tool name in the alphabet that every model API accepts: `fs.read_file` gives `fs_read_file`.
 * @example const names = request.tools.map((tool) => portableName(tool.name));
 */
export function portableName(name: string): string {
  return name.replace(/[^\w-]/g, '_');
}
