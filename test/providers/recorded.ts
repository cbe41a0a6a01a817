/** The provider settings for each protocol of the recordings. */
export const RECORDED_SETTINGS = {
  'openai-chat': { type: 'openai', api: 'chat' },
  'openai-responses': { type: 'openai', api: 'responses' },
  anthropic: { type: 'anthropic' },
  gemini: { type: 'gemini' },
};

export function toStream(protocol, lines) {
  const isNamed = protocol === 'anthropic' || protocol === 'openai-responses';
  const frames = lines.map((line) => `${isNamed ? `event: ${JSON.parse(line).type}\n` : ''}data: ${line}\n\n`);
  return Buffer.from(frames.join('') + (protocol === 'openai-chat' ? 'data: [DONE]\n\n' : ''));
}
