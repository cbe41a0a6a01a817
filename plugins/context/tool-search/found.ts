import { type Entry, oncePer, portableName, type Run } from 'toolpack-runtime/plugin';

/** By name, since names outlive a reload and tools do not. */
export type Finds = [name: string, callId: string][];

/** The tools that searches have found, oldest first. */
export class Found {
  constructor(private readonly finds: Finds) {}

  get names(): string[] {
    return this.finds.map(([name]) => name);
  }

  get callIds(): Map<string, string> {
    return new Map(this.finds);
  }

  has(name: string): boolean {
    return this.finds.some(([known]) => known === name);
  }

  /** `names` come best first. With `movesUp`, one that is known goes to the end, where it is the last to be crowded out. */
  add(names: readonly string[], callId: string, movesUp = false): void {
    for (const name of names.toReversed()) {
      if (movesUp && this.has(name)) this.finds.splice(this.names.indexOf(name), 1);
      if (!this.has(name)) this.finds.push([name, callId]);
    }
  }

  /** Takes in the searches of a conversation that another process may have begun. */
  recall({ entries, tools }: Run, searchName: string): void {
    const realName = (shown: string): string | undefined =>
      (tools.find(({ name }) => name === shown) ?? tools.find(({ name }) => portableName(name) === shown))?.name;
    for (const entry of entries) {
      if (entry.role === 'tool' && portableName(entry.name) === portableName(searchName))
        this.add(
          namesIn(entry).flatMap((shown) => realName(shown) ?? []),
          entry.callId,
        );
    }
  }
}

const namesIn = oncePer(({ content }: Entry): string[] => {
  try {
    // Taps may have added lines.
    return JSON.parse(String(content).split('\n', 1).join()).tools.map(({ name }: { name: string }) => name);
  } catch {
    return [];
  }
});
