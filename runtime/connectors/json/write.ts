import * as z from "zod";
import { textWriter, type TextCells } from "../../connect/files/text-writer.js";
import type { FormatWriter } from "../../connect/format.js";
import { numText } from "../../connect/values/number-text.js";
import { shortDateTime, type IsoDate, type IsoDateTime } from "../../core/calendar.js";
import { headerOf, type TableShape } from "../../core/table.js";

const options = z.object({});

/** Writes one array, with a row on each line. */
export const jsonWriter: FormatWriter = {
  options,
  open: (target, table) => textWriter(target, table, new JsonCells(table, true)),
};

/** Writes an object on each line. */
export const jsonLinesWriter: FormatWriter = {
  options,
  open: (target, table) => textWriter(target, table, new JsonCells(table, false)),
};

/** JSON has no NaN or Infinity, and `null` would lose them, so they go as text. */
function jsonNumber(value: number): string {
  return Number.isFinite(value) ? numText(value) : `"${value}"`;
}

class JsonCells implements TextCells {
  text = "";

  private readonly keys: readonly string[];
  private at = 0;
  private hasRows = false;

  constructor(
    private readonly table: TableShape,
    private readonly isArray: boolean,
  ) {
    this.keys = table.fields.map((field, at) => `${at === 0 ? "{" : ","}${JSON.stringify(headerOf(field))}:`);
  }

  get field(): string {
    return this.table.fields[this.at]?.name ?? "";
  }

  num(value: number | null): void {
    this.add(value === null ? "null" : jsonNumber(value));
  }

  int(value: bigint | null): void {
    this.add(String(value));
  }

  char(value: string | null): void {
    this.add(JSON.stringify(value));
  }

  bool(value: boolean | null): void {
    this.add(String(value));
  }

  date(value: IsoDate | null): void {
    this.add(value === null ? "null" : `"${value}"`);
  }

  datetime(value: IsoDateTime | null): void {
    this.add(value === null ? "null" : `"${shortDateTime(value)}"`);
  }

  array(value: readonly number[] | null): void {
    this.add(value === null ? "null" : `[${value.map(jsonNumber).join(",")}]`);
  }

  startRow(): void {
    if (this.isArray) this.text += this.hasRows ? ",\n" : "[\n";
    this.at = 0;
    this.hasRows = true;
  }

  endRow(): void {
    this.text += this.isArray ? "}" : "}\n";
  }

  endFile(): void {
    if (this.isArray) this.text += this.hasRows ? "\n]\n" : "[]\n";
  }

  private add(json: string): void {
    this.text += this.keys[this.at++] + json;
  }
}
