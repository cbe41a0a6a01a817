import { integer, MAX_TIMER_MS, text } from 'toolpack-runtime/plugin';

export const netlifySettings = {
  token: text('A personal access token (default NETLIFY_AUTH_TOKEN)'),
  baseUrl: text('The address of the API', { default: 'https://api.netlify.com/api/v1' }),
  timeoutMs: integer('The time limit of a deploy', { minimum: 1, maximum: MAX_TIMER_MS, default: 1_200_000 }),
};
