import * as dagre from "@dagrejs/dagre";
import type { Arrow } from "./drawing.js";

interface Graph {
  setGraph(label: object): void;
  setNode(id: string, label: object): void;
  setEdge(from: string, to: string, label: object, id: string): void;
}

// The package's own declarations do not resolve under Node's rules for modules.
const { Graph, layout } = dagre as {
  Graph: new (options: { multigraph: true }) => Graph;
  layout: (graph: Graph) => void;
};

const MARGIN = 12;
const LETTER_WIDTH = 6.5;

interface Size {
  readonly width: number;
  readonly height: number;
}

interface Point {
  readonly x: number;
  readonly y: number;
}

/** An arrow to be drawn, with a label unless `text` is empty. */
export interface Link<Item> {
  readonly from: Item;
  readonly to: Item;
  readonly text: string;
}

/** Places boxes in layers, so that arrows point down and seldom cross. */
export function layOut<Item extends Size>(
  items: readonly Item[],
  links: ReadonlyArray<Link<Item>>,
): Size & { boxes: Array<Item & Point>; arrows: Arrow[] } {
  const graph = new Graph({ multigraph: true });
  // dagre writes its results into the labels that it is given.
  const whole = { nodesep: 28, ranksep: 34, marginx: MARGIN, marginy: MARGIN, width: 0, height: 0 };
  const nodes = new Map(
    items.map((item, at) => [item, { id: `n${at}`, width: item.width, height: item.height, x: 0, y: 0 }]),
  );
  const edges = links.map(({ from, to, text }) => ({
    ends: [nodes.get(from)?.id ?? "", nodes.get(to)?.id ?? ""] as const,
    text,
    ...(text !== "" && { width: text.length * LETTER_WIDTH, height: 16, labelpos: "c" }),
    points: [] as Point[],
    x: 0,
    y: 0,
  }));
  graph.setGraph(whole);
  for (const node of nodes.values()) graph.setNode(node.id, node);
  for (const [at, edge] of edges.entries()) graph.setEdge(...edge.ends, edge, `e${at}`);
  if (items.length > 0) layout(graph);
  return {
    width: Math.ceil(whole.width),
    height: Math.ceil(whole.height),
    boxes: [...nodes].map(([item, { x, y }]) => ({
      ...item,
      x: Math.round(x - item.width / 2),
      y: Math.round(y - item.height / 2),
    })),
    arrows: edges.map(({ points, text, x, y }) => ({
      path: curveThrough(points),
      label: text === "" ? null : { text, x: Math.round(x), y: Math.round(y) },
    })),
  };
}

/** A line from the first point to the last, with its corners at the others rounded off. */
function curveThrough(points: readonly Point[]): string {
  const at = ({ x, y }: Point): string => `${Math.round(x)},${Math.round(y)}`;
  return points
    .map((point, index) => {
      const next = points[index + 1];
      if (index === 0) return `M${at(point)}`;
      if (next === undefined) return `L${at(point)}`;
      return `Q${at(point)} ${at({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
    })
    .join("");
}
