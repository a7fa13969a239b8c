// A layered layout in a few linear passes. It runs before each changed process does, and dagre, the usual
// library, takes seconds on 200 steps with side inputs and overflows the stack on a chain of 1,000.
import type { Arrow } from "./drawing.js";
import { rank, type Pair } from "./rank.js";

const MARGIN = 12;
const LETTER_WIDTH = 7;
const SWEEPS = 5;
/** An arrow over more layers than this goes straight, and may pass behind boxes. */
const LONGEST_ROUTE = 30;

/** The room between two boxes of a layer, and between two layers. */
export interface Gap {
  readonly x: number;
  readonly y: number;
}

/** Boxes with their top left corners, and the arrows between them. */
export interface Laid<Item> extends Size {
  readonly boxes: Array<Item & { x: number; y: number }>;
  readonly arrows: Arrow[];
}

interface Size {
  readonly width: number;
  readonly height: number;
}

/** An arrow to be drawn, with a label unless `text` is empty. */
export interface Edge<Item> extends Pair<Item> {
  readonly text: string;
}

/** Room in a layer, for a box or for an arrow that passes through. `x` and `y` are its middle. */
interface Slot extends Size {
  x: number;
  y: number;
  /** The height of its layer. */
  room: number;
  readonly above: Slot[];
  readonly below: Slot[];
}

/** Places boxes in layers, so that arrows point down and seldom cross. */
export function layOut<Item extends Size>(
  items: readonly Item[],
  edges: ReadonlyArray<Edge<Item>>,
  gap: Gap,
): Laid<Item> {
  const ranks = rank(
    items,
    edges.filter(({ text }) => text === ""),
    edges.filter(({ text }) => text !== ""),
  );
  const layers: Slot[][] = [];
  const add = (layer: number, { width, height }: Size): Slot => {
    const slot = { width, height, x: 0, y: 0, room: 0, above: [], below: [] };
    (layers[layer] ??= []).push(slot);
    return slot;
  };
  const slots = new Map(items.map((item) => [item, add(ranks.get(item) ?? 0, item)]));
  const routes = edges.map(({ from, to, text }) => {
    const [start = 0, end = 0] = [ranks.get(from), ranks.get(to)];
    const [top, span] = [Math.min(start, end), Math.abs(end - start)];
    const between = Array.from({ length: span > LONGEST_ROUTE ? 0 : span - 1 }, (_, at) =>
      add(top + at + 1, {
        width: at === 0 ? text.length * LETTER_WIDTH : 0,
        height: text.trim() === "" ? 0 : 16,
      }),
    );
    const route = [
      slots.get(start < end ? from : to),
      ...between,
      slots.get(start < end ? to : from),
    ] as Slot[];
    for (const [at, slot] of span > LONGEST_ROUTE ? [] : route.slice(1).entries()) {
      slot.above.push(route[at] as Slot);
      route[at]?.below.push(slot);
    }
    return { route, text, isUpward: start > end };
  });

  const size = place(
    layers.filter((layer) => layer.length > 0),
    gap,
  );
  return {
    ...size,
    boxes: [...slots].map(([item, { x, y }]) => ({
      ...item,
      x: Math.round(x - item.width / 2),
      y: Math.round(y - item.height / 2),
    })),
    arrows: routes.map(({ route, text, isUpward }) => {
      const { x, y } = route[1] as Slot;
      return {
        path: pathOf(isUpward ? route.toReversed() : route, isUpward ? -1 : 1),
        label: text === "" ? null : { text, x, y },
      };
    }),
  };
}

/** The same from left to right. */
export function layOutAcross<Item extends Size>(
  items: readonly Item[],
  edges: ReadonlyArray<Edge<Item>>,
  gap: Gap,
): Laid<Item> {
  const turn = <Each extends Size>(each: Each): Each => ({ ...each, width: each.height, height: each.width });
  const turned = new Map(items.map((item) => [item, turn(item)]));
  const { boxes, arrows, ...size } = layOut(
    [...turned.values()],
    edges.map(({ from, to, text }) => ({ from: turned.get(from) as Item, to: turned.get(to) as Item, text })),
    gap,
  );
  return {
    ...turn(size),
    boxes: boxes.map((box) => ({ ...turn(box), x: box.y, y: box.x })),
    arrows: arrows.map(({ path, label }) => ({
      path: path.replaceAll(/([\d.-]+),([\d.-]+)/g, "$2,$1").replaceAll("V", "H"),
      label: label && { ...label, x: label.y, y: label.x },
    })),
  };
}

/** Sweeps down and up, and moves each slot towards its neighbours in the layer before. */
function place(layers: readonly Slot[][], gap: Gap): Size {
  for (const layer of layers) spread(layer, gap, () => 0);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const side = sweep % 2 === 0 ? "above" : "below";
    const pull = (slot: Slot): number =>
      slot[side].length === 0 ? slot.x : slot[side].reduce((sum, { x }) => sum + x, 0) / slot[side].length;
    for (const layer of side === "above" ? layers : layers.toReversed())
      spread(
        layer.sort((a, b) => pull(a) - pull(b)),
        gap,
        pull,
      );
  }
  const left = layers.flat().reduce((least, { x, width }) => Math.min(least, x - width / 2), Infinity);
  let [width, bottom] = [0, MARGIN - gap.y];
  for (const layer of layers) {
    const room = layer.reduce((most, { height }) => Math.max(most, height), 0);
    for (const slot of layer) {
      Object.assign(slot, { x: Math.round(slot.x - left + MARGIN), y: bottom + gap.y + room / 2, room });
      width = Math.max(width, Math.ceil(slot.x + slot.width / 2 + MARGIN));
    }
    bottom += gap.y + room;
  }
  return { width, height: Math.max(0, bottom + MARGIN) };
}

/** Puts slots as near to where they are pulled as their order allows: those that would overlap move as one. */
function spread(layer: readonly Slot[], gap: Gap, pull: (slot: Slot) => number): void {
  type Group = { total: number; members: Array<{ slot: Slot; offset: number }> };
  const groups: Group[] = [];
  const shiftOf = (at: number): number =>
    (groups.at(at)?.total ?? NaN) / (groups.at(at)?.members.length ?? NaN);
  let packed = 0;
  for (const slot of layer) {
    const offset = packed + slot.width / 2;
    packed += slot.width + gap.x;
    groups.push({ total: pull(slot) - offset, members: [{ slot, offset }] });
    while (shiftOf(-2) > shiftOf(-1)) {
      const [first, last] = groups.splice(-2) as [Group, Group];
      groups.push({ total: first.total + last.total, members: first.members.concat(last.members) });
    }
  }
  for (const [at, { members }] of groups.entries())
    for (const { slot, offset } of members) slot.x = shiftOf(at) + offset;
}

/** Straight through each layer and curved between them. `down` is 1, or -1 for an arrow that points up. */
function pathOf(route: readonly Slot[], down: number): string {
  // Arrows that share a box meet it apart, each on the side that it comes from.
  const xOf = (at: number, towards: number): number => {
    const [{ x, width }, other] = [route[at], route[towards]] as [Slot, Slot];
    return at > 0 && at < route.length - 1
      ? x
      : Math.round(x + Math.tanh((other.x - x) / 400) * width * 0.35);
  };
  const [first, last] = [route[0], route.at(-1)] as [Slot, Slot];
  const curves = route.slice(1).map((slot, at) => {
    const before = route[at] as Slot;
    const [x0, x1, y0, y1] = [
      xOf(at, at + 1),
      xOf(at + 1, at),
      before.y + (down * before.room) / 2,
      slot.y - down * (slot.room / 2 + 7),
    ];
    return `V${y0}C${x0},${(y0 + y1) / 2} ${x1},${(y0 + y1) / 2} ${x1},${y1}`;
  });
  return `M${xOf(0, 1)},${first.y + (down * first.height) / 2}${curves.join("")}V${last.y - (down * last.height) / 2}`;
}
