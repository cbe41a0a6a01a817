import { type BaseContext, definePlugin, merge, options, type Run, STAGE } from 'toolpack-runtime/plugin';
import { promptSettings } from './settings.js';

export default definePlugin({
  manifest: {
    name: 'prompt',
    version: '1.0.0',
    apiVersion: 1,
    description: "Builds the system prompt from the base prompt, the context, the mode's prompt and the caller's",
    configSchema: options(promptSettings),
  },
  setup(ctx, { systemPrompt, baseContext = true }) {
    ctx.tap(
      'modelRequest',
      (request, run) => {
        const { modeConfig, answerPrompt } = run.settings;
        // Once the context is off for the whole runtime, no mode can turn it back on.
        const context = baseContext && describeContext(merge(baseContext, modeConfig?.baseContext), run);
        const parts = [systemPrompt, context, modeConfig?.systemPrompt, request.system, answerPrompt];
        return { ...request, system: parts.filter(Boolean).join('\n\n') };
      },
      { stage: STAGE.first },
    );
  },
});

function describeContext(context: BaseContext, run: Run): string {
  if (!context) return '';
  const { includeWorkingDirectory = true, includeToolCategories = true, custom } = context === true ? {} : context;
  const categories: string[] = [];
  for (const { category } of run.tools) if (category && !categories.includes(category)) categories.push(category);
  const lines = [
    includeWorkingDirectory && `Working directory: ${run.session.workspaceRoot}`,
    includeToolCategories && categories.length > 0 && `Tool categories: ${categories.join(', ')}`,
    custom,
  ];
  return lines.filter(Boolean).join('\n');
}
