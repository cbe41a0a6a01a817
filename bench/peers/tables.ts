import { APIS, type Api } from './job.js';
import { type Lab, TIME_LIMIT_S } from './lab.js';
import { type Figures, medianOf } from './statistics.js';
import { WORKLOADS, type WorkloadName } from './workloads.js';

export interface Plan {
  readonly lab: Lab;
  readonly runs: number;
  readonly workloads: readonly WorkloadName[];
}

type Row = readonly string[];
type Samples = Record<string, Figures[]>;

const PEERS = { 'ai-sdk': 'AI SDK', pi: 'pi', 'pi-0.73': 'pi 0.73', mastra: 'Mastra' };
/** A peer that needs this many times the best peer's CPU in its first run cannot be the best, and is not run again. */
const FAR_BEHIND = 2.5;

const whole = (value: number): string => Math.round(value).toLocaleString('en');
const cell = (samples?: Figures[], figure?: string): string =>
  samples?.length ? whole(medianOf(samples, figure)) : `over ${TIME_LIMIT_S} s`;
const bestPeer = (samples: Samples, figure?: string): number =>
  Math.min(...Object.keys(PEERS).map((peer) => medianOf(samples[peer], figure) || Number.POSITIVE_INFINITY));

/** The contenders take turns, so that a busy moment of the machine falls on all of them. */
async function race({ lab, runs }: Plan, contenders: string[], api: Api, workload: WorkloadName): Promise<Samples> {
  console.error(`${APIS[api]}: ${WORKLOADS[workload].title}`);
  const samples: Samples = {};
  let field = contenders;
  for (let run = 0; run < runs; run++) {
    for (const name of field) {
      const figures = await lab.work(name, api, workload);
      if (figures) samples[name] = [...(samples[name] ?? []), figures];
    }
    const isBehind = (name: string): boolean =>
      name in PEERS && medianOf(samples[name]) > FAR_BEHIND * bestPeer(samples);
    field = field.filter((name) => samples[name] && !isBehind(name)).reverse();
  }
  return samples;
}

async function peers(plan: Plan): Promise<Row[]> {
  const contenders = ['toolpack', 'bare', ...Object.keys(PEERS)];
  const rows: Row[] = [
    ['CPU time (ms)', 'This runtime', 'Bare loop', ...Object.values(PEERS), 'Share of the best peer'],
  ];
  for (const workload of plan.workloads) {
    const samples = await race(plan, contenders, 'chat', workload);
    const row = (title: string, figure?: string): Row => [
      title,
      ...contenders.map((name) => cell(samples[name], figure)),
      (medianOf(samples.toolpack, figure) / bestPeer(samples, figure)).toFixed(2),
    ];
    rows.push(row(WORKLOADS[workload].title));
    if (workload === 'fanout') rows.push(row('Peak memory of those (MB)', 'peakMb'));
  }
  return rows;
}

async function apis(plan: Plan): Promise<Row[]> {
  const rows: Row[] = [['CPU time (ms): this runtime / SDK', ...Object.values(APIS)]];
  for (const workload of plan.workloads) {
    const row = [WORKLOADS[workload].title];
    for (const api of Object.keys(APIS) as Api[]) {
      const { toolpack, [`${api}-sdk`]: sdk } = await race(plan, ['toolpack', `${api}-sdk`], api, workload);
      row.push(`${cell(toolpack)} / ${cell(sdk)}`);
    }
    rows.push(row);
  }
  return rows;
}

async function costs({ lab, runs }: Plan): Promise<Row[]> {
  console.error('Start-up, first calls and memory');
  const [without, withPacks, calls]: [Figures[], Figures[], Figures[]] = [[], [], []];
  // These are differences of a few milliseconds, so they take more runs.
  for (let run = 0; run < runs * 3; run++) {
    without.push(await lab.probe('withoutPacks'));
    withPacks.push(await lab.probe('withPacks'));
    calls.push(await lab.probe('firstCalls'));
  }
  const ms = (value: number): string => `${value.toFixed(1)} ms`;
  const heaps = Object.values(await lab.probe('memory')).map((size) => size.toFixed(1));
  return [
    ['Cost', 'Measured'],
    ['`Toolpack.init`, after the import', ms(medianOf(without))],
    ['What `tools: true` adds to that', ms(medianOf(withPacks) - medianOf(without))],
    ["A process's first tool call, which loads ajv", ms(medianOf(calls, 'first'))],
    ['The first call of each further tool, which compiles its schema', ms(medianOf(calls, 'others'))],
    ['A later `callTool`', ms(medianOf(calls, 'again'))],
    ['Heap after 1,000, 5,000 and 10,000 finished runs', `${heaps.join(', ')} MB`],
  ];
}

/** The tables of docs/performance.md. The first row of each is its heading. */
export const TABLES = { peers, apis, costs };

export function toMarkdown([heading = [], ...rows]: readonly Row[]): string {
  const rule = heading.map((_, column) => (column === 0 ? '-' : '-:'));
  return [heading, rule, ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
