// `playpen-gen/testing`.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CONNECTORS, HOSTS } from "./builtins.js";
import type { JsonValue } from "./connect/values/json.js";
import { PlaypenError } from "./core/errors.js";
import type { Table } from "./core/table.js";
import { refusePending } from "./engine/pending.js";
import { execute } from "./engine/run/execute.js";
import { DEFAULT_JOB } from "./engine/run/job.js";
import { Run } from "./engine/run/run.js";
import type { NodeClass } from "./hosts/typescript/node.js";
import { processAround, type Statement } from "./hosts/typescript/stand-ins.js";

type RowOf<Each> = Each extends Table<infer Row> ? Row : never;
type NamesIn<Declared, Key extends string> =
  Declared extends Record<Key, ReadonlyArray<infer Name extends string>> ? Name : never;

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
  readonly seed?: number;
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
  const posted = Object.fromEntries(
    Object.keys(type.statement.outputs).map((queue): [string, object[]] => [queue, []]),
  );
  const facts: Record<string, JsonValue> = {};
  const log: string[] = [];
  const around = processAround(type, { rows, facts: settings.facts ?? {} }, { posted, facts });

  process.env.TZ = "UTC";
  const folder = mkdtempSync(join(tmpdir(), "playpen-node-"));
  const job = {
    ...DEFAULT_JOB,
    vars: settings.var ?? {},
    opts: settings.opt ?? {},
    seed: settings.seed ?? DEFAULT_JOB.seed,
  };
  const run = new Run(
    {
      root: process.cwd(),
      outputFolder: folder,
      recordFolder: folder,
      scratchFolder: folder,
      job,
      config: {},
    },
    CONNECTORS,
  );
  run.divertLogs((line) => log.push(line));
  const { error } = await execute(run, HOSTS, async () => around, refusePending).finally(() =>
    run.scratch.clear(),
  );
  if (error !== undefined) throw new PlaypenError(error);
  // These two are not enumerable, so a test can compare the whole result with its rows.
  return Object.defineProperties(posted, { $facts: { value: facts }, $log: { value: log } }) as never;
}
