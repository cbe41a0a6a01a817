import { modeSchema, options, record, text } from 'toolpack-runtime/plugin';

const { name: _name, ...changeable } = modeSchema.properties;

export const modesSettings = {
  defaultMode: text('The mode to start in. Without one, all enabled tools run in the direct loop'),
  modeOverrides: record('Settings to change, by mode name', options(changeable)),
};
