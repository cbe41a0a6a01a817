import { integer, number, options } from 'toolpack-runtime/plugin';

export const limitsSettings = {
  maxRepeats: integer('Ends the tool rounds when the same calls have had the same results this often. 0 means never', {
    minimum: 0,
    default: 3,
  }),
  budget: options({
    tokens: integer('Tokens that one run may use, input and output, with its child runs', { minimum: 1 }),
    cost: number('US dollars that one run may spend, with its child runs', { exclusiveMinimum: 0 }),
  }),
};
