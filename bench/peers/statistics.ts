/** What one process measured, by name. */
export type Figures = Readonly<Record<string, number>>;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export const medianOf = (samples: readonly Figures[] = [], name: string = 'cpuMs'): number =>
  median(samples.map((sample) => sample[name] ?? Number.NaN));
