import { choice, either, flag, type InferInput, list, object, options, text } from 'toolpack-runtime/plugin';

export const effectSwitches = {
  allowShell: flag('false switches off every tool with the shell effect'),
  allowNetwork: flag('false switches off every tool with the network effect'),
  allowFileWrite: flag('false switches off every tool with the write effect'),
};

const pattern = text('', { minLength: 1 });
const action = (description: string): { enum: ('allow' | 'ask' | 'deny')[] } =>
  choice(description, ['allow', 'ask', 'deny']);

export const policySettings = {
  effects: options({
    read: action('For tools that read'),
    write: action('For tools that write'),
    shell: action('For tools that run commands'),
    network: action('For tools that use the network'),
    undeclared: action('For tools that declare no effects'),
    sandboxed: action('For commands in the sandbox'),
  }),
  acceptEdits: flag('Do not ask before the file tools change the workspace, apart from dot files and the config'),
  rules: list(
    'The strictest rule that matches a call decides. With none, its effects do',
    object(
      { action: action('What happens to a call that matches') },
      {
        tool: either(text('A tool name, in which * stands for any text'), list('', text(''))),
        category: text('A category of tools'),
        effect: choice('An effect of the tool', ['read', 'write', 'shell', 'network']),
        command: either(text('A command of a shell line, such as "npm test *"', { minLength: 1 }), list('', pattern)),
        path: either(
          text('A glob from the top of the workspace, such as "src/**"', { minLength: 1 }),
          list('', pattern),
        ),
        reason: text('What the model is told when the rule denies a call'),
      },
    ),
  ),
};

export type PolicyConfig = InferInput<{ properties: typeof policySettings }>;
