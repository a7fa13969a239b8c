import type { Column } from "../../batch/batch.js";
import { valuesOf } from "../../batch/rows.js";
import { numText } from "../../batch/types/num.js";
import type { BatchWriter, ByteTarget } from "../../connect/format.js";
import { epochDays, microsOfDay, type IsoDate, type IsoDateTime } from "../../core/calendar.js";
import { Decimal } from "../../core/decimal.js";
import { atPlace, count, grouped, ValueError } from "../../core/errors.js";
import { headerOf, type TableShape } from "../../core/table.js";
import { columnLetters, EPOCH_SERIAL, escapeText, FIRST_TRUE_SERIAL } from "./notation.js";

const MOST_ROWS = 1_048_576;
const LONGEST_TEXT = 32_767;
const LARGEST_WHOLE = 999_999_999_999_999n;
const [SMALLEST_NUMBER, LARGEST_NUMBER] = [2.2251e-308, 9.99999999999999e307];

/** The most places that Excel shows. There is a style for each number of them. */
export const MOST_PLACES = 30;

/** The workbook's cell styles, by their position in `styles.xml`. */
export const STYLES = { header: 1, date: 2, datetime: 3, whole: 4, text: 5, onePlace: 6 } as const;

/** The namespace of a workbook's own XML. */
export const MAIN_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";

/** Writes the XML of one sheet. A value that Excel would change is an error. */
export function sheetWriter(target: ByteTarget, table: TableShape): BatchWriter {
  const cells = new SheetCells(table);
  let number = 0;
  const flush = (): Promise<void> => {
    const bytes = Buffer.from(cells.text);
    cells.text = "";
    return target.write(bytes);
  };
  return {
    write({ length, columns }): Promise<void> {
      const fields = table.fields.map((field, at) => ({
        type: field.type,
        valueAt: valuesOf(field, columns[at] as Column),
      }));
      for (let row = 0; row < length; row++) {
        number++;
        cells.startRow();
        try {
          for (const { type, valueAt } of fields) cells[type](valueAt(row) as never);
        } catch (error) {
          throw atPlace(`row ${number}, field "${cells.field}"`, error);
        }
        cells.endRow();
      }
      return flush();
    },
    async close(): Promise<void> {
      cells.text += "</sheetData></worksheet>";
      await flush();
      await target.close();
    },
  };
}

class SheetCells {
  text: string;

  private readonly letters: readonly string[];
  private row = 0;
  private at = 0;

  constructor(private readonly table: TableShape) {
    const { fields } = table;
    this.letters = fields.map((_, column) => columnLetters(column));
    // A date in a column that is too narrow shows as ####.
    const widths = fields.map((field) =>
      Math.min(
        60,
        Math.max(field.type === "datetime" || field.type === "decimal" ? 20 : 14, headerOf(field).length + 2),
      ),
    );
    this.text =
      `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n<worksheet xmlns="${MAIN_NAMESPACE}"><sheetViews><sheetView workbookViewId="0">` +
      '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>' +
      `<cols>${widths.map((width, at) => `<col min="${at + 1}" max="${at + 1}" width="${width}" customWidth="1"/>`).join("")}</cols><sheetData>`;
    this.startRow();
    for (const field of fields) this.inline(headerOf(field), STYLES.header);
    this.endRow();
  }

  get field(): string {
    return this.table.fields[this.at]?.name ?? "";
  }

  num(value: number | null): void {
    const size = Math.abs(value ?? 0);
    if (size !== 0 && !(size >= SMALLEST_NUMBER && size <= LARGEST_NUMBER))
      throw new ValueError(`Excel cannot hold the number ${value}`);
    this.cell("", value === null ? undefined : numText(value));
  }

  int(value: bigint | null): void {
    if (value !== null && (value > LARGEST_WHOLE || value < -LARGEST_WHOLE)) {
      throw new ValueError(`Excel keeps 15 digits, and would round ${value}; use a char field`);
    }
    this.cell(` s="${STYLES.whole}"`, value?.toString());
  }

  decimal(value: Decimal | null): void {
    if (value === null) return this.cell("", undefined);
    if (!value.equals(value.toNumber().toPrecision(15)))
      throw new ValueError(`Excel keeps 15 digits, and would round ${value.toString()}; use a char field`);
    const style =
      value.places === 0 ? STYLES.whole : STYLES.onePlace + Math.min(value.places, MOST_PLACES) - 1;
    this.cell(` s="${style}"`, value.toString());
  }

  char(value: string | null): void {
    if (value === null) return this.cell("", undefined);
    if (value.length > LONGEST_TEXT) {
      throw new ValueError(
        `the text has ${count(value.length, "character")}, and a cell holds ${grouped(LONGEST_TEXT)}`,
      );
    }
    this.inline(value, STYLES.text);
  }

  bool(value: boolean | null): void {
    this.cell(' t="b"', value === null ? undefined : value ? "1" : "0");
  }

  date(value: IsoDate | null): void {
    this.cell(` s="${STYLES.date}"`, value === null ? undefined : String(serialOf(value)));
  }

  datetime(value: IsoDateTime | null): void {
    if (value !== null && !value.endsWith("000Z"))
      throw new ValueError(`Excel keeps milliseconds, and would round ${value}`);
    this.cell(
      ` s="${STYLES.datetime}"`,
      value === null ? undefined : String(serialOf(value) + microsOfDay(value) / 86_400e6),
    );
  }

  array(value: readonly number[] | null): void {
    this.char(value === null ? null : `[${value.map(numText).join(",")}]`);
  }

  startRow(): void {
    if (++this.row > MOST_ROWS)
      throw new ValueError(
        `a sheet holds ${grouped(MOST_ROWS - 1)} rows under its header, and there are more`,
      );
    this.text += `<row r="${this.row}">`;
    this.at = 0;
  }

  endRow(): void {
    this.text += "</row>";
  }

  private cell(attributes: string, value: string | undefined): void {
    if (value !== undefined)
      this.text += `<c r="${this.letters[this.at]}${this.row}"${attributes}><v>${value}</v></c>`;
    this.at++;
  }

  /** An inline string is text whatever it starts with, so it never becomes a formula. */
  private inline(value: string, style: number): void {
    const text = `<is><t xml:space="preserve">${escapeText(value)}</t></is>`;
    this.text += `<c r="${this.letters[this.at++]}${this.row}" s="${style}" t="inlineStr">${text}</c>`;
  }
}

function serialOf(value: IsoDate | IsoDateTime): number {
  const serial = epochDays(value) + EPOCH_SERIAL[1900];
  if (serial < FIRST_TRUE_SERIAL)
    throw new ValueError(`Excel's dates are only right from March 1900, so it cannot hold ${value}`);
  return serial;
}
