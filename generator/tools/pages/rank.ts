/** Two things, of which `from` should be drawn above `to`. */
export interface Pair<Item> {
  readonly from: Item;
  readonly to: Item;
}

interface Vertex<Item> {
  rank: number;
  /** How many edges lead to it. */
  before: number;
  readonly next: Array<{ readonly to: Item; readonly gap: number }>;
}

/**
 * Numbers the layers of a graph. `flows` have no cycle. `waits` get a free layer between their ends, for a
 * label; one that would close a cycle is turned round.
 */
export function rank<Item>(
  items: readonly Item[],
  flows: ReadonlyArray<Pair<Item>>,
  waits: ReadonlyArray<Pair<Item>>,
): Map<Item, number> {
  const vertices = new Map(
    items.map((item): [Item, Vertex<Item>] => [item, { rank: 0, before: 0, next: [] }]),
  );
  const vertexOf = (item: Item): Vertex<Item> => vertices.get(item) as Vertex<Item>;
  const connect = (from: Item, to: Item, gap: number): void => {
    vertexOf(from).next.push({ to, gap });
    vertexOf(to).before++;
  };
  for (const { from, to } of flows) connect(from, to, 1);
  for (const { from, to } of waits) {
    const reached = new Set([to]);
    for (const item of reached) for (const edge of vertexOf(item).next) reached.add(edge.to);
    if (reached.has(from)) connect(to, from, 2);
    else connect(from, to, 2);
  }

  const order = [...vertices.values()].filter(({ before }) => before === 0);
  const seen = new Map<Item, number>();
  for (const vertex of order) {
    for (const { to, gap } of vertex.next) {
      vertexOf(to).rank = Math.max(vertexOf(to).rank, vertex.rank + gap);
      seen.set(to, (seen.get(to) ?? 0) + 1);
      if (seen.get(to) === vertexOf(to).before) order.push(vertexOf(to));
    }
  }
  // An input that is only needed late moves down to its reader.
  for (const vertex of order.toReversed()) {
    if (vertex.next.length > 0 && vertex.next.length >= vertex.before)
      vertex.rank = Math.min(...vertex.next.map(({ to, gap }) => vertexOf(to).rank - gap));
  }
  return new Map([...vertices].map(([item, vertex]) => [item, vertex.rank]));
}
