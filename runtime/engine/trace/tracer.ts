import type { Column } from "../../batch/batch.js";
import { compile, memoized } from "../../batch/compile.js";
import { rowReader, textOf, valuesOf } from "../../batch/rows.js";
import { sha256 } from "../../connect/digest.js";
import { Params } from "../../connect/params/params.js";
import type { Watch } from "../../connect/values/raw-rows.js";
import { count } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { queueNamed, type Where } from "../process.js";
import type { TraceTest } from "../run/job.js";
import type { Rows } from "../stages/messages.js";
import type { Site, Tracing } from "../stages/stage.js";
import * as operations from "../where.js";
import { SAMPLE_SIZE, type Fate, type ShownRow } from "./model.js";

const LONGEST_VALUE = 120;

/** The test of a trace, with its parameters filled in. */
export function watchOf({ fields, test }: TraceTest, params: Params): Watch {
  return { fields, test: compile<() => Where["test"]>([], `return ${test};`)()(params, operations) };
}

/** Whether a table has every field of a test. */
export function canTest({ fields }: Pick<Watch, "fields">, table: TableShape): boolean {
  return fields.every((name) => table.fields.some((field) => field.name === name));
}

/** Finds the rows of a trace among those that pass through one instance of a segment, and tells the run of them. */
export class Tracer implements Tracing {
  readonly watch: Watch;

  private readonly readerOf = memoized((table: TableShape) =>
    canTest(this.watch, table) ? rowReader<never>(table, this.watch.fields) : undefined,
  );
  /** For each step, fate and queue, how many rows it has sent whole. */
  private readonly shown = new Map<string, number>();

  constructor(
    test: TraceTest,
    private readonly site: Site,
  ) {
    this.watch = watchOf(test, site.params);
  }

  testOf({ queue, batch }: Rows): (row: number) => boolean {
    const rowAt = this.readerOf(queueNamed(this.site.process, queue).table)?.(batch);
    return (row) => rowAt !== undefined && this.watch.test(rowAt(row));
  }

  note(step: string, fate: Fate, rows: Rows, except: readonly number[] = []): void {
    const [{ queue, batch }, passes, left] = [rows, this.testOf(rows), new Set(except)];
    const found = [...Array(batch.length).keys()].filter((row) => !left.has(row) && passes(row));
    if (found.length === 0) return;
    const key = `${step} ${fate} ${queue}`;
    const before = this.shown.get(key) ?? 0;
    const wanted = fate === "sent" || fate === "filtered" ? found.slice(0, SAMPLE_SIZE - before) : [];
    this.shown.set(key, before + wanted.length);
    const sample = { count: found.length, rows: wanted.map((row) => this.show(rows, row)) };
    void this.site.send({ kind: "traced", step, fate, queue, sample });
  }

  private show({ queue, batch }: Rows, row: number): ShownRow {
    const { process, run } = this.site;
    return Object.fromEntries(
      queueNamed(process, queue).table.fields.map((field, at) => {
        const value = valuesOf(field, batch.columns[at] as Column)(row);
        const text = run.secrets.conceal(textOf(field, value) ?? "missing");
        const isText = field.type === "char" && value !== null;
        const shown = isText ? JSON.stringify(text.slice(0, LONGEST_VALUE)) : text.slice(0, LONGEST_VALUE);
        // The hash shows a change that lies past the cut.
        const rest = `… (${count(text.length, "character")}, hash ${sha256(text).slice(0, 6)})`;
        return [field.name, text.length > LONGEST_VALUE ? shown + rest : shown];
      }),
    );
  }
}
