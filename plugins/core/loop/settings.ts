import { choice, flag, integer } from 'toolpack-runtime/plugin';

export const loopSettings = {
  autoExecute: flag('Run the tools that the model calls. If false, its calls are returned', { default: true }),
  maxToolRounds: integer('The most rounds of tool calls in a run. The model is then asked once more, without tools', {
    minimum: 0,
    default: 5,
  }),
  maxConcurrentCalls: integer('The most calls of one round that run side by side', { minimum: 1, default: 5 }),
  undeclaredInOrder: flag(
    'Calls that write or run a command always keep their order. With true, so do those of tools that declare no effects',
    { default: false },
  ),
  toolChoicePolicy: choice('Whether the first round must call a tool', ['auto', 'required', 'required_for_actions'], {
    default: 'auto',
  }),
};
