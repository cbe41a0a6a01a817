import type { Run, ToolDefinition, ToolSpec } from 'toolpack-runtime/plugin';
import { defineTool, object, portableName, text } from 'toolpack-runtime/plugin';
import { isCore, type Search } from './choice.js';
import type { Ranker } from './ranker.js';
import { RESULT_LIMIT } from './settings.js';

const MOST_CATEGORIES = 15;

const categoriesOf = (tools: readonly ToolDefinition[]): string[] => [
  ...new Set(tools.flatMap(({ category }) => category ?? [])),
];

/** The search tool as `show: 'core'` presents it, with one line on what the `hidden` tools are for. */
export function briefSearchTool({ name }: ToolSpec, hidden: readonly ToolDefinition[]): ToolSpec {
  const subjects = categoriesOf(hidden).slice(0, MOST_CATEGORIES).join(', ');
  return {
    name,
    description: `Load more tools${subjects && ` for ${subjects}`}. It does not search files.`,
    parameters: { type: 'object', properties: { query: text('The kind of tool') }, required: ['query'] },
  };
}

export function createSearchTool(searchOf: (run: Run) => Search, ranker: Ranker): ToolDefinition {
  return defineTool({
    name: 'tool.search',
    description:
      'You have many more tools than are shown. Search for them by what you need to do, before you conclude that you cannot. ' +
      'The tools found can be called at once.',
    effects: [],
    parameters: object(
      { query: text('What the tool should do, in a few words', { maxLength: 10_000 }) },
      { category: text('Only tools of this category') },
    ),
    async execute({ query, category }, { run, callId }) {
      const { config, searchable, found, isDeferring, isCrowded } = searchOf(run);
      const ranked = await ranker.rank(run, searchable, query, config.embedding);
      const hits = ranked
        .filter(({ document }) => !category || document.category?.toLowerCase() === category.toLowerCase())
        .slice(0, config.searchResultLimit ?? RESULT_LIMIT);
      found.add(
        hits.map(({ document }) => document.name),
        callId,
        isCrowded,
      );

      const tools = hits.map(({ document: { name, displayName, description, category, parameters, core }, score }) => {
        // The next request declares each of them in full, except one that is shown in brief and must stay as it is.
        const staysBrief = isDeferring && Array.isArray(core);
        if (isCore(config)) return { name: portableName(name), description, ...(staysBrief && { parameters }) };
        return { name, displayName, description, category, parameters, relevanceScore: Number(score.toFixed(3)) };
      });
      const categories = categoriesOf(searchable).join(', ');
      const hint =
        tools.length > 0
          ? 'Call any of these by its name.'
          : `Nothing matches. Try other words. The categories are: ${categories}.`;
      return { query, found: tools.length, tools, hint };
    },
  });
}
