import { modeSchema, options, record, text } from 'toolpack-runtime/plugin';

const { name: _name, ...changeable } = modeSchema.properties;

export const modesSettings = {
  defaultMode: text('The mode to start in. Without one, there is no mode, and all enabled tools run'),
  modeOverrides: record('Fields of modes to change, by mode name', options(changeable)),
};
