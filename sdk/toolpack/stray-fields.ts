import { didYouMean } from 'toolpack-runtime/plugin';
import type { RunRequest } from '../../schemas/completion.js';

// biome-ignore format: a list of names
const FIELDS: Record<keyof RunRequest, true> = {
  messages: true, model: true, temperature: true, top_p: true, max_tokens: true, response_format: true, tools: true,
  tool_choice: true, signal: true, maxToolRounds: true, mode: true, budget: true, stream: true, output: true,
  approvals: true, context: true, session: true, compact: true,
};
/** A program may pass on what its own users send. */
const MOST_WARNINGS = 100;

/** Warns once of each field that requests have and nothing reads. It is no error, because released versions took them. */
export class StrayFields {
  readonly #warned = new Set<string>();

  warnOf(request: object): void {
    for (const field of Object.keys(request)) {
      if (Object.hasOwn(FIELDS, field) || this.#warned.has(field) || this.#warned.size >= MOST_WARNINGS) continue;
      this.#warned.add(field);
      const hint = didYouMean(field, Object.keys(FIELDS));
      process.emitWarning(
        `${JSON.stringify(field)} is not a field of a request, and is ignored.${hint}`,
        'ToolpackWarning',
      );
    }
  }
}
