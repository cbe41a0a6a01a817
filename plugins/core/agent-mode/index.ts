import type { ModeConfig } from 'toolpack-runtime/plugin';

export default {
  name: 'agent',
  displayName: 'Agent',
  description: 'Plans a task and carries it out with every tool',
  systemPrompt:
    'You are an agent that gets tasks done with tools. Look before you change anything, check your work, ' +
    'and finish with a short, truthful account of what was done and what was not.',
  workflow: {
    planning: { enabled: true },
    steps: { enabled: true, retryOnFailure: true, allowDynamicSteps: true },
    progress: { enabled: true },
  },
} satisfies ModeConfig;
