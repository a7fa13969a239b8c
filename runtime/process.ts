// `playpen-gen/process`: what generated processes and node bases import.
export type { Params } from "./connect/params/params.js";
export type { Operations, Process } from "./engine/process.js";
export type { Numeric } from "./engine/where.js";
export {
  GroupNode,
  Node,
  type Group,
  type GroupOutput,
  type Output,
  type OutputNeeding,
} from "./hosts/typescript/node.js";
