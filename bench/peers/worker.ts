// One contender on one workload: node worker.js CONTENDER API WORKLOAD URL
import { type Api, type Contender, toolsThatCall } from './job.js';
import { cpuMs, perform, WARM_UP, WORKLOADS, type Workload, type WorkloadName } from './workloads.js';

const [name, api, workloadName, url] = process.argv.slice(2) as [string, Api, WorkloadName, string];
const workload: Workload = WORKLOADS[workloadName];
const { default: contender }: { default: Contender } = await import(new URL(`${name}.js`, import.meta.url).href);

let calls = 0;
const converse = await contender({ api, url, tools: toolsThatCall(() => calls++) });
if (!workload.isCold) await perform(converse, WARM_UP);

calls = 0;
const before = workload.isCold ? 0 : cpuMs();
await perform(converse, workload);
const figures = { cpuMs: cpuMs() - before, peakMb: process.resourceUsage().maxRSS / 1024 };

if (calls !== workload.rounds * workload.conversations) throw new Error(`${calls} calls were run, which is wrong.`);
process.stdout.write(`\n${JSON.stringify(figures)}`, () => process.exit());
