// Prints the tables of docs/performance.md.
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import satisfies from 'semver/functions/satisfies.js';
import { Lab } from './lab.js';
import manifest from './package.json' with { type: 'json' };
import { TABLES, toMarkdown } from './tables.js';
import { WORKLOADS } from './workloads.js';

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function chosen<Name extends string>(known: Record<Name, unknown>, names: string[] = Object.keys(known)): Name[] {
  const unknown = names.find((name) => !Object.hasOwn(known, name));
  return unknown ? refuse(`"${unknown}" is not one of ${Object.keys(known).join(', ')}.`) : (names as Name[]);
}

function readOptions(): { runs: string; table?: string[]; workload?: string[] } {
  const names = { type: 'string', multiple: true } as const;
  try {
    return parseArgs({ options: { runs: { type: 'string', default: '5' }, table: names, workload: names } }).values;
  } catch (error) {
    refuse(`${(error as Error).message}\nUsage: npm run bench -- [--runs 5] [--table peers] [--workload cold]`);
  }
}

const values = readOptions();
const [tables, workloads] = [chosen(TABLES, values.table), chosen(WORKLOADS, values.workload)];
if (!/^[1-9]\d*$/.test(values.runs)) refuse('--runs must be a whole number from 1 up.');
if (!satisfies(process.version, manifest.engines.node)) {
  refuse(`The peers need Node ${manifest.engines.node}, and this is ${process.version}. The runtime itself does not.`);
}

const lab = await Lab.open();
try {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform} ${process.arch}`;
  console.log(`Node ${process.versions.node} on ${machine}. Medians of ${values.runs} runs.`);
  for (const name of tables) {
    console.log(`\n${toMarkdown(await TABLES[name]({ lab, workloads, runs: Number(values.runs) }))}`);
  }
} finally {
  lab.close();
}
