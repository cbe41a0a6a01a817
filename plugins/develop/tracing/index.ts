import type { Attributes, Span, TracerProvider } from '@opentelemetry/api';
import { context, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Run, RunEvent, TokenUsage } from 'toolpack-runtime/plugin';
import { definePlugin, oncePer, options, typed } from 'toolpack-runtime/plugin';

/** Where the GenAI conventions name a provider differently. */
const PROVIDER_NAMES: Readonly<Record<string, string>> = {
  gemini: 'gcp.gemini',
  google: 'gcp.gemini',
  mistral: 'mistral_ai',
  xai: 'x_ai',
};

export default definePlugin({
  manifest: {
    name: 'tracing',
    version: '1.0.0',
    apiVersion: 1,
    description: 'Emits OpenTelemetry spans for runs, model calls and tool calls. No content is recorded',
    configSchema: options({
      tracerProvider: typed<TracerProvider>('An OpenTelemetry tracer provider (default the global one)'),
    }),
  },
  setup(ctx, { tracerProvider = trace.getTracerProvider() }) {
    const tracer = tracerProvider.getTracer('toolpack-runtime');
    /** A run's open spans: `run`, `model`, and one for each call by its id. */
    const spansOf = oncePer((_run: Run) => new Map<string, Span>());

    function start(
      run: Run,
      key: string,
      operation: string,
      subject: string,
      attributes: Attributes,
      under = 'run',
    ): void {
      const owner = key === 'run' ? run.parent : run;
      const parent = owner && spansOf(owner).get(under);
      const span = tracer.startSpan(
        subject ? `${operation} ${subject}` : operation,
        {
          kind: key === 'model' ? SpanKind.CLIENT : SpanKind.INTERNAL,
          attributes: { 'gen_ai.operation.name': operation, ...attributes },
        },
        parent ? trace.setSpan(context.active(), parent) : context.active(),
      );
      spansOf(run).set(key, span);
    }

    function end(run: Run, key: string, attributes: Attributes, errorType?: string): void {
      const span = spansOf(run).get(key)?.setAttributes(attributes);
      if (errorType) span?.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR });
      span?.end();
      spansOf(run).delete(key);
    }

    ctx.tap('event', (event: RunEvent, run) => {
      switch (event.type) {
        case 'run_start':
          return start(run, 'run', 'invoke_agent', '', { 'gen_ai.conversation.id': run.session.id });
        case 'model_start':
          return start(run, 'model', 'chat', event.model, requestAttributes(run, event));
        case 'model_end':
          return end(run, 'model', {
            ...usageAttributes(event.usage),
            'gen_ai.response.finish_reasons': [event.finishReason],
          });
        case 'model_error':
          return end(run, 'model', {}, event.code);
        case 'tool_start': {
          const { id, name, parentId } = event.call;
          const attributes = {
            'gen_ai.tool.name': name,
            'gen_ai.tool.call.id': id,
            'gen_ai.tool.type': 'function',
          };
          return start(run, `call ${id}`, 'execute_tool', name, attributes, parentId && `call ${parentId}`);
        }
        case 'tool_end': {
          const { id, isError, failure } = event.result;
          return end(run, `call ${id}`, {}, isError ? (failure ?? 'failed') : undefined);
        }
        case 'run_end': {
          for (const key of [...spansOf(run).keys()].filter((open) => open !== 'run'))
            end(run, key, {}, event.error?.code);
          const attributes = { ...requestAttributes(run, run.settings), ...usageAttributes(event.usage) };
          return end(
            run,
            'run',
            { ...attributes, 'gen_ai.agent.name': run.settings.mode ?? undefined },
            event.error?.code,
          );
        }
      }
    });
  },
});

function requestAttributes({ settings }: Run, { provider, model }: { provider?: string; model?: string }): Attributes {
  return {
    'gen_ai.provider.name': provider && (PROVIDER_NAMES[provider] ?? provider),
    'gen_ai.request.model': model,
    'gen_ai.request.temperature': settings.temperature,
    'gen_ai.request.top_p': settings.topP,
    'gen_ai.request.max_tokens': settings.maxTokens,
  };
}

function usageAttributes(usage: TokenUsage): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage.inputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cachedTokens,
    'gen_ai.usage.cache_write.input_tokens': usage.cacheWriteTokens,
    // The former name, which dashboards may still read.
    'gen_ai.usage.cache_creation.input_tokens': usage.cacheWriteTokens,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoningTokens,
  };
}
