import {
  definePlugin,
  type ModelRequest,
  merge,
  oncePer,
  type Run,
  STAGE,
  storedState,
  type ToolDefinition,
  type ToolSpec,
} from 'toolpack-runtime/plugin';
import type { TextSearch } from '../shared/text-search.js';
import { FEW, fixedTools, isCore, type Search, withFound } from './choice.js';
import { type Finds, Found } from './found.js';
import { Ranker } from './ranker.js';
import { briefSearchTool, createSearchTool } from './search-tool.js';
import { type Config, configSchema, RESULT_LIMIT } from './settings.js';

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
      const stored = configNow().cacheDiscoveredTools === false ? {} : storedState(run.session);
      stored['tool-search'] ??= [];
      const found = new Found(stored['tool-search'] as Finds);
      if (configNow().cacheDiscoveredTools !== false) found.recall(run, searchTool.name);
      return {
        found,
        searchable: run.tools,
        // A run can change its mode.
        get config() {
          return configNow();
        },
      };
    });
    const searchTool: ToolDefinition = createSearchTool(searchOf, new Ranker(textSearch, ctx.log));
    const offer = (run: Run): void => {
      const others = run.settings.runTools?.filter(({ name }) => name !== searchTool.name) ?? [];
      if (!run.tools.includes(searchTool)) run.configure({ runTools: [...others, searchTool] });
    };

    // So that `callTool` finds it too.
    ctx.tap('toolInput', ({ name }, run) => {
      if (name !== searchTool.name) return;
      const { enabled, show } = searchOf(run).config;
      if (enabled || show === 'core') offer(run);
    });

    function narrow(request: ModelRequest, run: Run): ModelRequest | undefined {
      const search = searchOf(run);
      const { config } = search;
      const provider = run.items('providers').get(request.provider);
      const cap = provider?.maxTools ?? Number.POSITIVE_INFINITY;
      const most = isCore(config) ? Math.min(FEW, cap) : cap;
      if (!config.enabled && request.tools.length <= most && !run.tools.includes(searchTool)) return undefined;

      const tools = request.tools.filter(({ name }) => name !== searchTool.name);
      const offered = new Set(tools.map(({ name }) => name));
      search.searchable = run.tools.filter(({ name }) => offered.has(name));
      if (search.searchable.length === 0) return undefined;
      offer(run);
      search.isDeferring = provider?.defersTools?.(request.model);
      const fixed = fixedTools({ ...request, tools }, run, search);
      const shown = isCore(config) ? coreList(fixed, search, cap) : withFound([searchTool, ...fixed], search, cap);
      search.isCrowded = shown.length + (config.searchResultLimit ?? RESULT_LIMIT) > cap;
      if (!search.isDeferring) return { ...request, tools: shown };
      const foundBy = search.found.callIds;
      for (const { name } of fixed) foundBy.delete(name);
      return { ...request, tools: shown, foundBy };
    }

    function coreList(fixed: readonly ToolSpec[], search: Search, cap: number): ToolSpec[] {
      const hidden = search.searchable.filter((tool) => !fixed.some(({ name }) => name === tool.name));
      // After the others, since a model tends to reach for the first tool that it reads of.
      const shown = withFound([briefSearchTool(searchTool, hidden), ...fixed], search, cap);
      const count = Math.min(fixed.length + 1, shown.length);
      return [...shown.slice(1, count), ...shown.slice(0, 1), ...shown.slice(count)];
    }
    ctx.tap('modelRequest', narrow, { stage: STAGE.late });
  },
});
