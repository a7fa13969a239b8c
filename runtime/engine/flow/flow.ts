import type { Source } from "../../connect/connector.js";
import type { Params } from "../../connect/params/params.js";
import type { Outputs } from "../commit/outputs.js";
import type { Process } from "../process.js";
import type { InputRecord } from "../run/record.js";
import type { Run } from "../run/run.js";
import { Queue } from "./queue.js";
import { Scheduler } from "./scheduler.js";
import { Signals } from "./signals.js";
import { UniqueKeys } from "./unique-keys.js";

/** What the steps of a run share. */
export interface Flow {
  readonly process: Process;
  readonly run: Run;
  readonly outputs: Outputs;
  readonly scheduler: Scheduler;
  readonly signals: Signals;
  readonly params: Params;
  readonly queues: ReadonlyMap<string, Queue>;
  readonly keys: UniqueKeys;
  /** By the name of an `in` step, its source once that has been found. */
  readonly sources: Map<string, Source>;
  /** Likewise, what the record says of each of its files. */
  readonly inputs: Map<string, InputRecord[]>;
}

/** What the steps of a run are to share. */
export function createFlow(process: Process, run: Run, outputs: Outputs): Flow {
  const scheduler = new Scheduler((error) => run.fail(error));
  const signals = new Signals(process.steps, scheduler);
  const queues = new Map(process.queues.map((spec) => [spec.name, new Queue(spec, run.job.bufferlen)]));
  const sources = new Map<string, Source>();
  return {
    process,
    run,
    outputs,
    scheduler,
    signals,
    params: run.params((name) => signals.fact(name)),
    queues,
    keys: new UniqueKeys(process, run, sources),
    sources,
    inputs: new Map(),
  };
}
