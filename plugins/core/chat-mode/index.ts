import type { ModeConfig } from 'toolpack-runtime/plugin';

export default {
  name: 'chat',
  displayName: 'Chat',
  description: 'Converses, with access to the web only',
  systemPrompt:
    'You are a helpful assistant. You can look things up on the web, but you cannot reach local files or run commands.',
  allowedToolCategories: ['network'],
  baseContext: false,
} satisfies ModeConfig;
