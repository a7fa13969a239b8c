// The work that an instance takes over from the `in` and `out` steps on either side of its node.
import type { SourceRows } from "../../connect/format.js";
import type { CsvBlock } from "../../connectors/csv/blocks.js";
import { CsvRows } from "../../connectors/csv/read.js";
import { CsvBytes } from "../../connectors/csv/write.js";
import type { Table } from "../../core/table.js";
import { inStep } from "../failure.js";
import type { StepContext } from "../flow/context.js";
import { readReport } from "../steps/input.js";
import type { Setup } from "./protocol.js";

/** Makes the function that parses, filters and counts one block of an `in` step's file. */
export function blockParser(
  context: StepContext,
  table: Table,
  { name, layout, options }: NonNullable<Setup["source"]>,
): (block: CsvBlock) => Iterable<SourceRows<object>> {
  const { record, step } = context;
  const keep = context.filter();
  const parser = CsvRows.ofFile(
    name,
    table,
    layout,
    options,
    readReport(context, (line) => `${name}:${line}`),
  );
  return function* (block) {
    try {
      for (const { rows, places } of parser.readBlock(block)) {
        const kept =
          keep === undefined
            ? { rows, places }
            : { rows: rows.filter(keep), places: places.filter((_, at) => keep(rows[at] as object)) };
        record.rowsIn += rows.length;
        record.rowsOut += kept.rows.length;
        record.filtered += rows.length - kept.rows.length;
        yield kept;
      }
    } catch (error) {
      throw inStep(step.name, error);
    }
  };
}

/** Filters, counts and formats the rows of an `out` step's file. */
export class BlockWriter {
  private readonly out: CsvBytes;
  private readonly keep: ((row: object) => boolean) | undefined;

  constructor(
    private readonly context: StepContext,
    private readonly table: Table,
    delimiter: string,
  ) {
    this.out = new CsvBytes(delimiter);
    this.keep = context.filter();
  }

  write(rows: readonly object[]): void {
    const { record } = this.context;
    const kept = this.keep === undefined ? rows : rows.filter(this.keep);
    this.out.rows(this.table, kept);
    record.rowsIn += rows.length;
    record.rowsOut += kept.length;
    record.filtered += rows.length - kept.length;
  }

  /** The bytes since the last call. */
  take(): Uint8Array {
    return new Uint8Array(this.out.take());
  }
}
