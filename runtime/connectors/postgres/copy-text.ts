import type { ByteTarget, RowWriter } from "../../connect/format.js";
import { numText } from "../../connect/values/number-text.js";
import type { IsoDateTime } from "../../core/calendar.js";
import type { Table } from "../../core/table.js";
import { CsvBytes, writeRows } from "../csv/write.js";

const ESCAPES: Readonly<Record<string, string>> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

/**
 * Stages rows as the text that `COPY` reads, so that loading is only sending the file. In that format each row is one
 * line, so the line in a server's error is the row.
 */
export function stageCopy(target: ByteTarget, table: Table): RowWriter<object> {
  return writeRows(target, table, new CopyBytes("\t"));
}

class CopyBytes extends CsvBytes {
  override num(value: number | null): void {
    if (value === null) this.scalar(null);
    else super.num(value);
  }

  override int(value: bigint | null): void {
    if (value === null) this.scalar(null);
    else super.int(value);
  }

  override char(value: string | null): void {
    if (value !== null && (value.includes("\\") || !this.plainText(value)))
      this.utf8(value.replaceAll(/[\\\t\n\r]/g, (character) => ESCAPES[character] ?? ""));
    this.scalar(value === null ? null : "");
  }

  /** In this form an instant is also accepted by `date` and `time` columns. */
  override datetime(value: IsoDateTime | null): void {
    this.scalar(value === null ? null : `${value.slice(0, 10)} ${value.slice(11)}`);
  }

  override array(value: readonly number[] | null): void {
    this.char(value === null ? null : `{${value.map(numText).join(",")}}`);
  }

  protected override scalar(text: string | null): void {
    super.scalar(text ?? "\\N");
  }
}
