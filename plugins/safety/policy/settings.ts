import { choice, either, flag, type InferInput, list, object, options, text } from 'toolpack-runtime/plugin';

export const effectSwitches = {
  allowShell: flag('false switches off every tool with the shell effect'),
  allowNetwork: flag('false switches off every tool with the network effect'),
  allowFileWrite: flag('false switches off every tool with the write effect'),
};

const action = choice('', ['allow', 'ask', 'deny']);

export const policySettings = {
  effects: options({
    read: action,
    write: action,
    shell: action,
    network: action,
    undeclared: action,
    sandboxed: action,
  }),
  rules: list(
    'The strictest rule that matches a call decides. With none, its effects do',
    object(
      { action },
      {
        tool: either(text('A tool name, in which * stands for any text'), list('', text(''))),
        category: text(''),
        effect: choice('', ['read', 'write', 'shell', 'network']),
        reason: text('What the model is told when the rule denies a call'),
      },
    ),
  ),
};

export type PolicyConfig = InferInput<{ properties: typeof policySettings }>;
