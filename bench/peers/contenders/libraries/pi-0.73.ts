// The last release under pi's earlier package names, which is the lighter one on some workloads.
import { Agent } from '@mariozechner/pi-agent-core';
import type { Converse, Setup } from '../../job.js';
import { piLoop } from '../../pi-loop.js';

export default (setup: Setup): Converse => piLoop(setup, (options) => new Agent(options));
