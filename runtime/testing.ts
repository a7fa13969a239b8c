// `playpen-gen/testing`.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { didYouMean, PlaypenError, quote } from "./errors.js";
import { Node, own, type NodeClass, type NodeTypes } from "./flow/node.js";
import type { NodeStep, Process } from "./flow/process.js";
import { DEFAULT_JOB } from "./run/job.js";
import { Run } from "./run/run.js";
import type { Table } from "./table.js";
import { atPlace, checkRow } from "./values/check.js";
import type { JsonValue } from "./values/json.js";

type Tables = Readonly<Record<string, Table>>;
type RowOf<Each> = Each extends Table<infer Row> ? Row : never;
type NamesIn<Declared, Key extends string> =
  Declared extends Record<Key, ReadonlyArray<infer Name extends string>> ? Name : never;

/** What a generated `BaseNode` says of its statement. */
interface Statement {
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
}

/** A row in which a field that may be missing can be left out. */
export type TestRow<Row> = {
  readonly [Name in keyof Row as null extends Row[Name] ? never : Name]: Row[Name];
} & Partial<Row>;

/** Rows for a node's inputs, by queue. A queue that is left out is empty. */
export type TestRows<Inputs> = {
  readonly [Queue in keyof Inputs]?: ReadonlyArray<TestRow<RowOf<Inputs[Queue]>>>;
};

/** The parameters and facts that a node under test can read. */
export interface TestSettings<Fact extends string = string> {
  readonly var?: Readonly<Record<string, string>>;
  readonly opt?: JsonValue;
  readonly facts?: Readonly<Record<Fact, JsonValue>>;
}

/** What a node posted, by queue, with the facts that it set and the lines that it logged. */
export type TestResult<Outputs, Fact extends string = string> = {
  readonly [Queue in keyof Outputs]: Array<RowOf<Outputs[Queue]>>;
} & {
  readonly $facts: Readonly<Record<Fact, JsonValue>>;
  readonly $log: readonly string[];
};

/**
 * Runs a node on rows in memory, as a process would, and gives what it posted. It rejects with the message
 * that the run would print. Like a run, it sets the time zone to UTC.
 */
export async function runNode<Declared extends Statement>(
  type: NodeClass & { readonly statement: Declared },
  rows: NoInfer<TestRows<Declared["input"] & Declared["sides"]>> = {},
  settings: NoInfer<TestSettings<NamesIn<Declared, "getdyn">>> = {},
): Promise<TestResult<Declared["outputs"], NamesIn<Declared, "setdyn">>> {
  const { statement } = type;
  const posted = Object.fromEntries(
    Object.keys(statement.outputs).map((queue): [string, object[]] => [queue, []]),
  );
  const facts: Record<string, JsonValue> = {};
  const log: string[] = [];
  const tables = { ...statement.input, ...statement.sides, ...statement.outputs };
  const around: Process = {
    name: statement.name,
    queues: Object.entries(tables).map(([name, table]) => ({ name, table })),
    steps: [
      feeder(statement, rows, settings),
      nodeStep(type, statement),
      collector(statement, posted, facts),
    ],
  };

  process.env.TZ = "UTC";
  const folder = mkdtempSync(join(tmpdir(), "playpen-node-"));
  const job = { ...DEFAULT_JOB, vars: settings.var ?? {}, opts: settings.opt ?? {} };
  const run = new Run({
    root: process.cwd(),
    outputFolder: folder,
    recordFolder: folder,
    scratchFolder: folder,
    job,
    config: {},
  });
  run.divertLogs((line) => log.push(line));
  const { error } = await run.execute(async () => around).finally(() => run.scratch.clear());
  if (error !== undefined) throw new PlaypenError(error);
  // These two are not enumerable, so a test can compare the whole result with its rows.
  return Object.defineProperties(posted, { $facts: { value: facts }, $log: { value: log } }) as never;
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
function feeder(statement: Statement, given: object, { facts = {} }: TestSettings): NodeStep {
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
    static readonly builders = Object.keys(tables).map(() => (row: object) => row);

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
    return table.copy(
      checkRow(table, Object.fromEntries(names.map((name) => [name, own(given, name) ?? null]))),
    );
  } catch (error) {
    throw atPlace(place, error);
  }
}

/** The step that stands in for all that comes after the node. */
function collector(
  { setdyn = [] }: Statement,
  posted: Record<string, object[]>,
  facts: Record<string, JsonValue>,
): NodeStep {
  class Collector extends Node<Helper> {
    static readonly builders = [];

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
