// The part of pattern-tester.ts that runs on another thread.
export function matches({ pattern, sample }: { pattern: string; sample: string }): string[] {
  return sample.match(new RegExp(pattern, 'g')) ?? [];
}
