import type { Infer, ModelRequest, Run, ToolDefinition, ToolSpec } from 'toolpack-runtime/plugin';
import { definePlugin, defineTool, merge, modeSchema, object, oncePer, STAGE, text } from 'toolpack-runtime/plugin';
import type { TextSearch } from '../shared/text-search.js';
import { Ranker } from './ranker.js';

const configSchema = modeSchema.properties.toolSearch;
type Config = Infer<typeof configSchema>;

interface Search {
  readonly config: Config;
  /** What the model would have been shown. */
  searchable: readonly ToolDefinition[];
  /** Names, oldest first. Names outlive a reload, and tools do not. */
  readonly found: Set<string>;
}

const RESULT_LIMIT = 5;
const ALWAYS_LOADED = ['fs.read_file', 'fs.write_file', 'fs.list_dir'];
const textSearch: TextSearch = { index: async (documents) => (await import('./keywords.js')).indexKeywords(documents) };

export default definePlugin({
  manifest: {
    name: 'tool-search',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Shows the model a few tools, and lets it search for the rest',
    requires: { models: '*' },
    configSchema,
  },
  setup(ctx, base) {
    ctx.provide('textSearch', textSearch);
    const searchOf = oncePer((run: Run): Search => {
      const configNow = (): Config => merge(base, run.settings.modeConfig?.toolSearch);
      const found =
        configNow().cacheDiscoveredTools === false
          ? new Set<string>()
          : run.session.state('tool-search', () => new Set<string>());
      return {
        found,
        searchable: run.tools,
        // A run can change its mode.
        get config() {
          return configNow();
        },
      };
    });
    const searchTool = createSearchTool(searchOf, new Ranker(textSearch, ctx.log));
    const offer = (run: Run): void => {
      const others = run.settings.runTools?.filter(({ name }) => name !== searchTool.name) ?? [];
      if (!run.tools.includes(searchTool)) run.configure({ runTools: [...others, searchTool] });
    };

    // So that `callTool` finds it too.
    ctx.tap(
      'toolInput',
      ({ name }, run) => void (name === searchTool.name && searchOf(run).config.enabled && offer(run)),
    );

    function narrow(request: ModelRequest, run: Run): ModelRequest | undefined {
      const search = searchOf(run);
      const cap = run.items('providers').get(request.provider)?.maxTools ?? Number.POSITIVE_INFINITY;
      const isOn = search.config.enabled || request.tools.length > cap || run.tools.includes(searchTool);
      if (!isOn || request.tools.length === 0) return undefined;

      const offered = new Set(request.tools.map(({ name }) => name));
      search.searchable = run.tools.filter((tool) => offered.has(tool.name) && tool !== searchTool);
      if (search.searchable.length === 0) return undefined;
      offer(run);
      return { ...request, tools: toolsToShow(request, run, search, searchTool, cap) };
    }
    ctx.tap('modelRequest', narrow, { stage: STAGE.late });
  },
});

/** In an order that only grows at its end, which keeps the provider's prompt cache for as long as it can. */
function toolsToShow(
  request: ModelRequest,
  run: Run,
  { config, searchable, found }: Search,
  searchTool: ToolSpec,
  cap: number,
): ToolSpec[] {
  const { alwaysLoadedTools = ALWAYS_LOADED, alwaysLoadedCategories = [] } = config;
  const byName = new Map(searchable.map((tool) => [tool.name, tool]));
  const isFixed = ({ name }: ToolSpec): boolean => {
    const tool = byName.get(name);
    if (!tool) return name !== searchTool.name;
    const isRunsOwn = tool.category === 'meta' && run.settings.runTools?.includes(tool);
    return isRunsOwn || alwaysLoadedTools.includes(name) || alwaysLoadedCategories.includes(tool.category ?? '');
  };
  // Were the fixed tools to fill the cap, nothing that a search finds could be shown.
  const keptFree = Math.min(config.searchResultLimit ?? RESULT_LIMIT, Math.floor(cap / 2));
  const fixed = [searchTool, ...request.tools.filter(isFixed)].slice(0, cap - keptFree);
  const discovered = [...found]
    .flatMap((name) => byName.get(name) ?? [])
    .filter((tool) => !fixed.some(({ name }) => name === tool.name));
  return [...fixed, ...discovered.slice(Math.max(0, discovered.length - (cap - fixed.length)))];
}

function createSearchTool(searchOf: (run: Run) => Search, ranker: Ranker): ToolDefinition {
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
    async execute({ query, category }, { run }) {
      const { config, searchable, found } = searchOf(run);
      const ranked = await ranker.rank(run, searchable, query, config.embedding);
      const hits = ranked
        .filter(({ document }) => !category || document.category?.toLowerCase() === category.toLowerCase())
        .slice(0, config.searchResultLimit ?? RESULT_LIMIT);
      // Found again, a tool moves to the end, where it is the last to be crowded out.
      for (const { document } of hits.toReversed()) found.delete(document.name);
      for (const { document } of hits.toReversed()) found.add(document.name);

      const tools = hits.map(({ document: { name, displayName, description, category, parameters }, score }) => {
        return { name, displayName, description, category, parameters, relevanceScore: Number(score.toFixed(3)) };
      });
      const categories = [...new Set(searchable.flatMap((tool) => tool.category ?? []))].join(', ');
      const hint =
        tools.length > 0
          ? 'Call any of these by its name.'
          : `Nothing matches. Try other words. The categories are: ${categories}.`;
      return { query, found: tools.length, tools, hint };
    },
  });
}
