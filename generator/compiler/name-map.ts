/** A map whose keys match without regard to case, as all of the user's names do. */
export class NameMap<Value> {
  private readonly entries = new Map<string, { name: string; value: Value }>();

  constructor(entries: Iterable<readonly [string, Value]> = []) {
    for (const [name, value] of entries) this.claim(name, value);
  }

  get(name: string): Value | undefined {
    return this.entries.get(nameKey(name))?.value;
  }

  has(name: string): boolean {
    return this.entries.has(nameKey(name));
  }

  /** Adds a value if its name is free. Otherwise returns the value that has the name. */
  claim(name: string, value: Value): Value | undefined {
    const holder = this.get(name);
    if (holder === undefined) this.entries.set(nameKey(name), { name, value });
    return holder;
  }

  /** The names, as first spelt. */
  names(): string[] {
    return [...this.entries.values()].map(({ name }) => name);
  }

  values(): Value[] {
    return [...this.entries.values()].map(({ value }) => value);
  }
}

/** Equal for two spellings of one name. An accent may be typed as a part of its letter, or after it. */
export function nameKey(name: string): string {
  return name.normalize().toLowerCase();
}

/** Orders text by code unit, which is the same in every locale. */
export function byCodeUnit(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items)
    if (groups.get(keyOf(item))?.push(item) === undefined) groups.set(keyOf(item), [item]);
  return groups;
}
