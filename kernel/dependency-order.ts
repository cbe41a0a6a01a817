import { didYouMean } from '../kit/suggest.js';
import type { Candidate } from './candidate.js';
import type { Report } from './plugin-list.js';
import { satisfies } from './versions.js';

/** List order, with each plugin moved behind those that it requires. One that cannot be placed is reported. */
export function inDependencyOrder(wanted: ReadonlyMap<string, Candidate>, report: Report): Candidate[] {
  const ordered: Candidate[] = [];
  const placeable = new Map<Candidate, boolean>();
  const path: Candidate[] = [];

  function place(candidate: Candidate): boolean {
    if (!placeable.has(candidate)) {
      path.push(candidate);
      const met = Object.entries(candidate.manifest.requires ?? {}).map(([name, range]) =>
        meet(candidate, name, range),
      );
      path.pop();
      placeable.set(candidate, !met.includes(false));
      if (placeable.get(candidate)) ordered.push(candidate);
    }
    return placeable.get(candidate) === true;
  }

  function meet(candidate: Candidate, name: string, range: string): boolean {
    const needed = wanted.get(name);
    const refuse = (code: string, problem: string): false => {
      report(candidate.fault(code, `needs "${name}" ${range}, ${problem}`, { about: name }));
      return false;
    };
    if (!needed) return refuse('PLUGIN_DEPENDENCY_MISSING', `but it is not loaded.${didYouMean(name, wanted.keys())}`);
    const { version } = needed.manifest;
    if (!satisfies(version, range)) return refuse('PLUGIN_DEPENDENCY_MISSING', `but ${version} is loaded.`);
    if (!path.includes(needed)) return place(needed);
    const cycle = [...path.slice(path.indexOf(needed)), needed].map((member) => member.name);
    return refuse('PLUGIN_DEPENDENCY_CYCLE', `which closes a cycle: ${cycle.join(' -> ')}.`);
  }

  for (const candidate of wanted.values()) place(candidate);
  return ordered;
}
