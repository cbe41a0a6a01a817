import { Agent } from '@earendil-works/pi-agent-core';
import { streamSimple } from '@earendil-works/pi-ai/api/openai-completions';
import type { Converse, Setup } from '../../job.js';
import { piLoop } from '../../pi-loop.js';

export default (setup: Setup): Converse =>
  piLoop(setup, (options) => new Agent({ ...options, streamFn: streamSimple as never }));
