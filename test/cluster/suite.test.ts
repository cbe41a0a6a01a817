import { jest } from '@jest/globals';
import { agentsSuite } from '../agents/suite.js';
import { client } from '../agents/support.js';
import { describeWith } from '../network/services.js';
import { newCluster } from './support.js';

jest.setTimeout(120_000);

describeWith('TOOLPACK_TEST_TEMPORAL_ADDRESS')('agents on two gateways and two workers', () => {
  let opened = 0;
  agentsSuite(async (script, options, clientOptions) => {
    // A worker that is only slow, on a busy machine, must not lose its turn here.
    const { model, gateway, worker } = await newCluster(script, {
      ...options,
      cluster: { heartbeatTimeoutMs: 60_000 },
    });
    const nodes = await Promise.all([gateway(), gateway(), worker(), worker()]);
    return { model, agentx: await client({ serverUrl: nodes[opened++ % 2].serverUrl, ...clientOptions }) };
  });
});
