import { randomUUID } from 'node:crypto';
import { beforeAll, expect } from '@jest/globals';
import { agentsSuite } from '../agents/suite.js';
import { client } from '../agents/support.js';
import { describeWith } from '../network/services.js';
import { eventually, forAllTests, plugin } from '../support/runtime.js';
import { newCluster } from './support.js';

describeWith('TOOLPACK_TEST_TEMPORAL_ADDRESS')('agents on two gateways and two workers', () => {
  let [cluster, nodes, opened] = [undefined, [], 0];
  beforeAll(
    () =>
      forAllTests(async () => {
        // A worker that is only slow, on a busy machine, must not lose its turn here.
        cluster = await newCluster([], { watch: true, cluster: { heartbeatTimeoutMs: 60_000 } });
        nodes = await Promise.all([cluster.gateway(), cluster.gateway(), cluster.worker(), cluster.worker()]);
      }),
    180_000,
  );

  // The same four processes serve every test, and take its config by hot reload.
  agentsSuite(async (script, options = {}, clientOptions) => {
    const marker = randomUUID();
    const plugins = [...(options.plugins ?? []), plugin(marker)];
    const model = await cluster.configure(script, { ...options, watch: true, plugins });
    for (const { output } of nodes) await eventually(() => expect(output.stderr).toContain(`${marker} loaded`));
    return { model, agentx: await client({ serverUrl: nodes[opened++ % 2].serverUrl, ...clientOptions }) };
  });
});
