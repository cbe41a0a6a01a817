import { compactionSettings } from '../../plugins/context/compaction/settings.js';
import { type Family, pick } from './family.js';

const always = {
  workflow: () => import('../../plugins/workflow/index.js'),
  'tool-search': () => import('../../plugins/context/tool-search/index.js'),
  files: () => import('../../plugins/context/files/index.js'),
  compaction: () => import('../../plugins/context/compaction/index.js'),
  recovery: () => import('../../plugins/context/recovery/index.js'),
  limits: () => import('../../plugins/core/limits/index.js'),
};

/** What longer jobs need: plans, tool search, compaction, limits, sub-agents, instructions, tracing and replay. */
export const agentSupport: Family = {
  catalogue: {
    ...always,
    results: () => import('../../plugins/context/results/index.js'),
    'code-mode': () => import('../../plugins/context/code-mode/index.js'),
    'task-tools': () => import('../../plugins/tools/task/index.js'),
    instructions: () => import('../../plugins/context/instructions/index.js'),
    'coding-prompt': () => import('../../plugins/context/coding-prompt/index.js'),
    tracing: () => import('../../plugins/develop/tracing/index.js'),
    replay: () => import('../../plugins/develop/replay/index.js'),
  },

  defaults: () => Object.keys(always),

  compile({ tools, budget, compaction, tracing, systemPrompt, baseContext, disableBaseContext }) {
    const { toolSearch, show, maxRepeats } = typeof tools === 'object' ? tools : {};
    return [
      { section: 'tools.toolSearch', use: 'tool-search', config: { ...toolSearch, show } },
      { section: 'budget', use: 'limits', config: { budget, maxRepeats } },
      {
        section: 'compaction',
        use: 'compaction',
        config: pick(compaction, compactionSettings),
        enabled: compaction?.enabled,
      },
      {
        section: 'systemPrompt',
        use: 'coding-prompt',
        config: { listFiles: disableBaseContext || baseContext === false ? false : undefined },
        enabled: systemPrompt === undefined ? undefined : false,
      },
      { section: 'tracing', use: 'tracing', enabled: tracing },
    ];
  },
};
