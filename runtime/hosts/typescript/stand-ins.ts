import { didYouMean } from "../../connect/errors.js";
import type { JsonValue } from "../../connect/values/json.js";
import { atPlace, PlaypenError, quote } from "../../core/errors.js";
import type { Table } from "../../core/table.js";
import { checkRow } from "../../core/check.js";
import type { Grouping, NodeStep, Process } from "../../engine/process.js";
import { own } from "../../engine/stages/poster.js";
import { Node, type NodeClass, type NodeTypes } from "./node.js";

type Tables = Readonly<Record<string, Table>>;

/** What a generated `BaseNode` says of its statement. */
export interface Statement {
  readonly name: string;
  readonly input: Tables;
  readonly sides: Tables;
  readonly outputs: Tables;
  /** The signals that it could wait for. */
  readonly signals?: readonly string[];
  readonly setsig?: readonly string[];
  readonly getdyn?: readonly string[];
  readonly setdyn?: readonly string[];
  readonly isThreaded?: boolean;
  readonly grouping?: Grouping;
}

type Facts = Record<string, JsonValue>;

/** A process of one node, between steps that stand in for the rest. What comes out is added to `got`. */
export function processAround(
  type: NodeClass & { readonly statement: Statement },
  given: { rows: object; facts: Readonly<Facts> },
  got: { posted: Record<string, object[]>; facts: Facts },
): Process {
  const { statement } = type;
  const tables = { ...statement.input, ...statement.sides, ...statement.outputs };
  return {
    name: statement.name,
    queues: Object.entries(tables).map(([name, table]) => ({ name, table })),
    steps: [
      feeder(statement, given.rows, given.facts),
      nodeStep(type, statement),
      collector(statement, got.posted, got.facts),
    ],
  };
}

function nodeStep(
  type: NodeClass,
  { name, input, sides, outputs, isThreaded, ...waits }: Statement,
): NodeStep {
  return {
    ...waits,
    kind: "node",
    name,
    class: type,
    ...(Object.keys(input).length > 0 && { input: Object.keys(input) }),
    sides: Object.keys(sides),
    outputs: Object.keys(outputs),
    ...(isThreaded && { options: { threads: "1" } }),
  };
}

type Helper = NodeTypes & {
  in: Record<string, AsyncIterable<object>>;
  out: Record<string, { post(row: object): void }>;
};

/** The step that stands in for all that comes before the node. */
function feeder(statement: Statement, given: object, facts: Readonly<Facts>): NodeStep {
  const tables = { ...statement.input, ...statement.sides };
  const rows = Object.entries<readonly object[]>({ ...given }).map(([queue, each]) => {
    const table = own(tables, queue) as Table | undefined;
    if (table === undefined)
      throw new PlaypenError(
        `${statement.name} has no input ${quote(queue)}${didYouMean(queue, Object.keys(tables))}`,
      );
    return { queue, rows: each.map((row, at) => completed(table, row, at)) };
  });
  const unset = statement.getdyn?.find((fact) => !Object.hasOwn(facts, fact));
  if (unset !== undefined)
    throw new PlaypenError(
      `${statement.name} waits for the fact ${unset}; give it to runNode as { facts: { ${unset}: … } }`,
    );
  class Feeder extends Node<Helper> {
    override init(): void {
      for (const [name, value] of Object.entries(facts)) this.facts.set(name, value);
      for (const each of rows) {
        for (const row of each.rows) this.out[each.queue]?.post(row);
      }
    }
  }
  return {
    kind: "node",
    name: "the test's rows",
    class: Feeder,
    outputs: Object.keys(tables),
    setsig: statement.signals ?? [],
    setdyn: Object.keys(facts),
  };
}

/** A copy of a test's row, with null for each field that it leaves out. */
function completed(table: Table, given: object, at: number): object {
  const place = `row ${at + 1} of ${table.name}`;
  const names = table.fields.map(({ name }) => name);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new PlaypenError(`${place}: it has no field ${quote(unknown)}${didYouMean(unknown, names)}`);
  try {
    return checkRow(table, Object.fromEntries(names.map((name) => [name, own(given, name) ?? null])));
  } catch (error) {
    throw atPlace(place, error);
  }
}

/** The step that stands in for all that comes after the node. */
function collector({ setdyn = [] }: Statement, posted: Record<string, object[]>, facts: Facts): NodeStep {
  class Collector extends Node<Helper> {
    override async init(): Promise<void> {
      for (const [queue, rows] of Object.entries(posted))
        for await (const row of this.in[queue] ?? []) rows.push(row);
      for (const fact of setdyn) facts[fact] = this.param(`dyn.${fact}`, null);
    }
  }
  return {
    kind: "node",
    name: "the test's results",
    class: Collector,
    sides: Object.keys(posted),
    params: setdyn.map((fact) => `dyn.${fact}`),
  };
}
