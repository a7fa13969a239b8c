import * as operations from "../where.js";
import type { Batch } from "../../batch/batch.js";
import { selectRows } from "../../batch/column-builder.js";
import { memoized } from "../../batch/compile.js";
import { rowReader } from "../../batch/rows.js";
import type { Params } from "../../connect/params/params.js";
import type { TableShape } from "../../core/table.js";
import { queueNamed, type Step } from "../process.js";
import type { Rows } from "./messages.js";
import type { StageContext } from "./stage.js";

/** The rows of a batch that pass a step's `where`, and the index that each had. */
export interface Kept {
  readonly batch: Batch;
  readonly indexes?: readonly number[];
}

/** A step's `where` test, with its parameters filled in. */
export function testOf({ where }: Step, params: Params): ((row: never) => boolean) | undefined {
  return where?.test(params, operations);
}

/** Makes the function that applies a step's `where`, and counts the rows that it drops. */
export function filterOf(context: StageContext): (rows: Rows) => Kept {
  const { step, process, params } = context;
  const test = testOf(step, params);
  if (test === undefined) return ({ batch }) => ({ batch });
  const readerOf = memoized((table: TableShape) => rowReader<never>(table, step.where?.fields));
  return ({ queue, batch }) => {
    const { table } = queueNamed(process, queue);
    const [rowAt, indexes] = [readerOf(table)(batch), [] as number[]];
    for (let row = 0; row < batch.length; row++) if (test(rowAt(row))) indexes.push(row);
    void context.send({ kind: "filtered", step: step.name, rows: batch.length - indexes.length });
    context.tracer?.note(step.name, "filtered", { queue, batch }, indexes);
    return { batch: selectRows(table, batch, indexes), indexes };
  };
}
