// A module of its own, so that the bundle holds the client and none of the SDK's helpers.
export { OpenAI } from 'openai';
