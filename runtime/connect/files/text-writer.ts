import { atPlace } from "../../core/check.js";
import type { Table } from "../../core/table.js";
import type { ByteTarget, RowWriter } from "../format.js";
import type { CellWriter } from "../values/cells.js";

const FLUSH_LENGTH = 128 * 1024;

/** A format that is written by adding to a string. */
export interface TextCells extends CellWriter {
  text: string;
  /** The field whose cell is being written. */
  readonly field: string;
  startRow(): void;
  endRow(): void;
  endFile(): void;
}

/** Writes rows through `cells`, and sends its text on as it gathers. */
export function textWriter<Row extends object>(
  target: ByteTarget,
  table: Table<Row>,
  cells: TextCells,
): RowWriter<Row> {
  let number = 0;
  const flush = (): Promise<void> => {
    const bytes = Buffer.from(cells.text);
    cells.text = "";
    return target.write(bytes);
  };
  return {
    async write(rows: readonly Row[]): Promise<void> {
      for (const row of rows) {
        number++;
        cells.startRow();
        try {
          table.write(row, cells);
        } catch (error) {
          throw atPlace(`row ${number}, field "${cells.field}"`, error);
        }
        cells.endRow();
      }
      if (cells.text.length >= FLUSH_LENGTH) await flush();
    },
    async close(): Promise<void> {
      cells.endFile();
      await flush();
      await target.close();
    },
  };
}
