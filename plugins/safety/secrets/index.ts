import { definePlugin, type Secrets, STAGE, withError } from 'toolpack-runtime/plugin';

/** Every variable that the runtime reads a key from, whether or not the plugin that reads it is loaded. */
const KEY_VARIABLE =
  /^(TOOLPACK_\w+_KEY|(OPENAI|ANTHROPIC|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|XAI|DEEPSEEK|MISTRAL|OPENROUTER|OLLAMA|TAVILY|BRAVE)_API_KEY|GOOGLE_GENERATIVE_AI_KEY|(ANTHROPIC|NETLIFY)_AUTH_TOKEN)$/i;

/** Shorter values are placeholders such as "unused", and redacting them would mangle ordinary text. */
const SHORTEST_SECRET = 12;

export default definePlugin({
  manifest: {
    name: 'secrets',
    version: '1.0.0',
    apiVersion: 1,
    description: "Keeps the runtime's keys from models, logs and child processes",
  },
  setup(ctx) {
    const values = new Set<string>();
    const secrets: Secrets = {
      add(value) {
        if (value && value.length >= SHORTEST_SECRET) values.add(value);
      },
      redact(text) {
        let redacted = text;
        for (const value of values) redacted = redacted.replaceAll(value, '[redacted]');
        return redacted;
      },
      scrub(env) {
        const isHarmless = ([name, value]: [string, string | undefined]): boolean =>
          value !== undefined && !KEY_VARIABLE.test(name) && secrets.redact(value) === value;
        return Object.fromEntries(Object.entries(env).filter(isHarmless)) as Record<string, string>;
      },
    };
    for (const [name, value] of Object.entries(ctx.use('host').env)) if (KEY_VARIABLE.test(name)) secrets.add(value);

    ctx.provide('secrets', secrets);
    ctx.tap('toolResult', (result) => withError({ ...result, content: secrets.redact(result.content) }, result.error), {
      stage: STAGE.first,
    });
  },
});
