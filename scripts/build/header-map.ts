/** As much of `Headers` as an SDK's `buildRequest` uses. node:http checks the names and values when it sends them. */
export class HeaderMap extends Map<string, string> {
  override get(name: string): string | undefined {
    return super.get(name.toLowerCase());
  }

  override has(name: string): boolean {
    return super.has(name.toLowerCase());
  }

  override set(name: string, value: string): this {
    return super.set(name.toLowerCase(), String(value).trim());
  }

  override delete(name: string): boolean {
    return super.delete(name.toLowerCase());
  }

  append(name: string, value: string): void {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }
}
