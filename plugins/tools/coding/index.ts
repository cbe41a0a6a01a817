import { definePlugin, flag, options, type WorkerModule } from 'toolpack-runtime/plugin';
import { inCategory } from '../shared/pack.js';
import { analyzerOn } from './analyzer.js';
import { navigationTools } from './navigation.js';
import { multiFileEdit, refactoringTools } from './refactoring.js';
import { structureTools } from './structure.js';

export default definePlugin({
  manifest: {
    name: 'coding-tools',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Navigates, checks and refactors source code',
    kind: 'tools',
    requires: { workspace: '*', processes: '*', workers: '*' },
    configSchema: options({ confined: flag('Keeps the compiler from following imports out of the workspace') }),
  },
  setup(ctx, { confined = false }) {
    const open = (): WorkerModule => {
      const worker = ctx.use('workers').open(new URL('./analysis.worker.js', import.meta.url));
      ctx.defer(() => worker.close());
      return worker;
    };
    const ask = analyzerOn(open, confined);
    const tools = [...structureTools(ask), ...navigationTools(ask), ...refactoringTools(ask), multiFileEdit];
    for (const definition of inCategory('coding', tools)) ctx.add('tools', definition);
  },
});
