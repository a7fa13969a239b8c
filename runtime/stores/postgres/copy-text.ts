import { CsvBytes, writeRows } from "../../formats/csv/write.js";
import type { ByteTarget, RowWriter } from "../../formats/format.js";
import type { Table } from "../../table.js";
import type { IsoDateTime } from "../../values/calendar.js";
import { numText } from "../../values/number-text.js";

/** Stages rows as the CSV that `COPY` reads, so that loading is only sending the file. */
export function stageCopy(target: ByteTarget, table: Table): RowWriter<object> {
  return writeRows(target, table, new CopyBytes(","));
}

class CopyBytes extends CsvBytes {
  override char(value: string | null): void {
    // Alone on a line and unquoted, this would end the data.
    if (value === "\\.") this.scalar('"\\."');
    else super.char(value);
  }

  /** In this form an instant is also accepted by `date` and `time` columns. */
  override datetime(value: IsoDateTime | null): void {
    this.scalar(value === null ? null : `${value.slice(0, 10)} ${value.slice(11)}`);
  }

  override array(value: readonly number[] | null): void {
    this.char(value === null ? null : `{${value.map(numText).join(",")}}`);
  }
}
