import type { ModeConfig } from '../../schemas/modes.js';

export const agentMode: ModeConfig = {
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
};

export const chatMode: ModeConfig = {
  name: 'chat',
  displayName: 'Chat',
  description: 'Converses, with access to the web only',
  systemPrompt:
    'You are a helpful assistant. You can look things up on the web, but you cannot reach local files or run commands.',
  allowedToolCategories: ['network'],
  baseContext: false,
};
