import type { Capacity } from "../../batch/batch.js";
import { BATCH_ROWS } from "../../connect/limits.js";
import { Params } from "../../connect/params/params.js";
import type { JsonValue } from "../../connect/values/json.js";
import type { Table } from "../../core/table.js";
import { Fusion } from "../parallel/fusion.js";
import type { Process, Step } from "../process.js";
import type { Gauge } from "../run/gauges.js";
import type { Run } from "../run/run.js";
import { threadOptions, type Sizing } from "../sizing.js";
import { parseOptions } from "../step-options.js";
import { Scheduler } from "./scheduler.js";
import { Board } from "./signals.js";

const BATCH_BYTES = 256 * 1024;

/** What the steps of a run share. */
export interface Flow {
  readonly run: Run;
  readonly scheduler: Scheduler;
  readonly board: Board;
  readonly params: Params;
  readonly batchSize: Capacity;
  readonly fusion: Fusion;
  sizingOf(step: Step): Sizing;
  tableOf(queue: string): Table;
  /** A new gauge for a step. */
  gaugeOf(step: Step): Gauge;
}

/** What the steps of a run are to share. */
export function createFlow(process: Process, run: Run): Flow {
  const { bufferlen, vars, opts, nodes } = run.job;
  const scheduler = new Scheduler(
    process.steps.map(({ name }) => name),
    (error) => run.fail(error),
  );
  const board = new Board(process.steps, scheduler);
  const fact = (name: string): JsonValue => JSON.parse(board.fact(name) ?? "null") as JsonValue;
  const params = new Params({ vars, opts, secrets: run.secrets, askedVars: run.askedVars, fact });
  const sizingOf = ({ kind, name, options = {} }: Step): Sizing => {
    if (kind === "sql" || options.threads === undefined) return { instances: 1 };
    const [key = "", resized] =
      Object.entries(nodes).findLast(
        ([node]) => node.replace(/@.*/, "").toLowerCase() === name.toLowerCase(),
      ) ?? [];
    const instances =
      resized ?? parseOptions(threadOptions, { threads: params.expand(options.threads).text }).threads;
    // With no broker, a placed node runs here.
    return { instances, alias: run.settings.broker && key.split("@")[1] };
  };
  return {
    run,
    scheduler,
    board,
    params,
    batchSize: { rows: Math.min(bufferlen, BATCH_ROWS), bytes: BATCH_BYTES },
    fusion: new Fusion(process, sizingOf),
    sizingOf,
    gaugeOf: (step) => run.gauges.add(process.steps.indexOf(step)),
    tableOf: (queue) => process.queues.find(({ name }) => name === queue)?.table as Table,
  };
}
