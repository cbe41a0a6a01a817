import { flag } from 'toolpack-runtime/plugin';

export const fileSettings = {
  carefulEdits: flag('Refuse an ambiguous replacement, and overwriting a file that was not read as it is now', {
    default: false,
  }),
};
