import type { Plugin } from 'toolpack-runtime/plugin';
import { inCategory } from '../shared/pack.js';
import { Analyst } from './analyst.js';
import { navigationTools } from './navigation.js';
import { multiFileEdit, refactoringTools } from './refactoring.js';
import { structureTools } from './structure.js';

const plugin: Plugin = {
  manifest: {
    name: 'coding-tools',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Navigates, checks and refactors source code',
    kind: 'tools',
  },
  setup(ctx) {
    const analyst = new Analyst();
    ctx.defer(() => analyst.close());
    const tools = [
      ...structureTools(analyst),
      ...navigationTools(analyst),
      ...refactoringTools(analyst),
      multiFileEdit,
    ];
    for (const definition of inCategory('coding', tools)) ctx.add('tools', definition);
  },
};
export default plugin;
