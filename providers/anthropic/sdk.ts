// A module of its own, so that the bundle holds this class and none of the SDK's endpoints.
export { BaseAnthropic } from '@anthropic-ai/sdk';
