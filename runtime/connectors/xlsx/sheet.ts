import { rowTooWide } from "../../connect/format.js";
import { MAX_COLUMNS } from "../../connect/limits.js";
import { Exact, Percentage, Time, Unusable, type Value } from "../../connect/values/source-value.js";
import { DAY_MS, epochDays, microsOfDay } from "../../core/calendar.js";
import { instantOf, parseClear } from "../../core/date-text.js";
import type { XmlListener } from "./archive.js";
import { RichText, type Book, type Sheet } from "./book.js";
import { columnOf, rangeOf, timeOfSerial, unescapeText, type Range } from "./notation.js";

/** A row of a sheet that has at least one value. Cells with none are gaps in `cells`. */
export interface SheetRow {
  readonly number: number;
  readonly cells: ReadonlyArray<Value | undefined>;
  /** Whether an empty row stands just above it. */
  readonly isSetApart: boolean;
}

/** What a formula gives when it fails, such as `#DIV/0!`. */
export class ErrorValue extends Unusable {
  constructor(readonly code: string) {
    super(`the error ${code}; mend the cell, or read it as missing with na="${code}"`);
  }
}

const NO_RESULT = new Unusable("a formula with no result; open the workbook in Excel and save it");

/** Excel's way to say that a value is missing. A `char` field gets it as text, as it would from CSV. */
const NOT_AVAILABLE = "#N/A";

const UNIT_MS = [DAY_MS, 3_600_000, 60_000, 1000];

/** Streams the rows of one sheet. */
export class SheetReader implements XmlListener {
  /** The ranges of merged cells. They are listed after the rows. */
  readonly merged: string[] = [];

  private readonly rich = new RichText();
  private ready: SheetRow[] = [];
  private cells: Array<Value | undefined> = [];
  private number = 0;
  private column = -1;
  private lastFilled = 0;
  private cell = { type: "n", style: 0, hasFormula: false, fills: "" };
  /** The cells of each array formula that has no result. Only the first of them says that it is a formula. */
  private unworked: Range[] = [];
  private written: string | undefined;
  private inValue = false;

  constructor(
    private readonly book: Book,
    private readonly sheet: Sheet,
  ) {}

  async *batches(onUsed?: (share: number) => void): AsyncGenerator<SheetRow[]> {
    for await (const share of this.book.archive.stream(this.sheet.part, this)) {
      onUsed?.(share);
      yield this.ready.splice(0);
    }
  }

  open(tag: string, { r, t = "n", s = "0", ref = "" }: Readonly<Record<string, string | undefined>>): void {
    if (tag === "c") {
      this.column = r === undefined ? this.column + 1 : columnOf(r);
      if (this.column >= MAX_COLUMNS) throw rowTooWide(`${this.book.archive.name}, row ${this.number}`);
      this.cell = { type: t, style: Number(s), hasFormula: false, fills: "" };
      this.written = undefined;
    } else if (tag === "v") {
      [this.written, this.inValue] = ["", true];
    } else if (tag === "row") {
      [this.number, this.column, this.cells] = [r === undefined ? this.number + 1 : Number(r), -1, []];
    } else if (tag === "f") {
      this.cell.hasFormula = true;
      if (t === "array" || t === "dataTable") this.cell.fills = ref;
    } else if (tag === "mergeCell") {
      this.merged.push(ref);
    } else {
      this.rich.open(tag);
    }
  }

  text(text: string): void {
    if (this.inValue) this.written += text;
    else this.rich.text(text);
  }

  close(tag: string): void {
    this.inValue = false;
    this.rich.close(tag);
    if (tag === "is") this.written = this.rich.take();
    const value = tag === "c" ? this.value() : null;
    if (value !== null) this.cells[this.column] = value;
    if (value === NO_RESULT && this.cell.fills !== "") this.unworked.push(rangeOf(this.cell.fills));
    if (tag === "row") this.endRow();
  }

  private endRow(): void {
    const { number, cells } = this;
    if (this.unworked.length > 0) this.unworked = this.unworked.filter(({ bottom }) => bottom >= number);
    for (const { left, right } of this.unworked)
      for (let column = left; column <= right && column < MAX_COLUMNS; column++) cells[column] = NO_RESULT;
    // A space is how a cell gets cleared by hand.
    if (cells.every((cell) => typeof cell === "string" && cell !== "" && cell.trim() === "")) return;
    this.ready.push({ number, cells, isSetApart: number > this.lastFilled + 1 });
    this.lastFilled = number;
  }

  private value(): Value {
    const { written, cell } = this;
    const isPlaceholder = written === "0" && cell.hasFormula && this.book.isUncalculated;
    if (
      written === undefined ||
      isPlaceholder ||
      (written === "" && cell.type !== "inlineStr" && cell.type !== "str")
    ) {
      return cell.hasFormula ? NO_RESULT : null;
    }
    switch (cell.type) {
      case "inlineStr":
        return written;
      case "str":
        return unescapeText(written);
      case "s":
        return this.book.strings[Number(written)] ?? new Unusable("a string that the workbook lacks");
      case "b":
        return written === "1" || written === "true";
      case "e":
        return written === NOT_AVAILABLE ? written : new ErrorValue(written);
      case "d":
        return this.iso(written);
      default:
        return this.numeric(written);
    }
  }

  /** A strict workbook's date, time of day or duration. Its digits past the millisecond come from a double. */
  private iso(written: string): Value {
    const [, date, hours = "0", minutes = "0", seconds = "0"] =
      /^(?:(\d{4}-\d\d-\d\d)T|T?)(\d\d):(\d\d)(?::([\d.]+))?Z?$/.exec(written) ?? [];
    const [isDuration, sign, ...parts] =
      /^(-?)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$/.exec(written) ?? [];
    const ms = (isDuration ? parts : ["0", hours, minutes, seconds]).reduce(
      (sum, part: string | undefined, at) => sum + Math.round(Number(part ?? 0) * (UNIT_MS[at] as number)),
      0,
    );
    if (isDuration) return this.numeric(String((sign ? -ms : ms) / DAY_MS));
    if (/^T?\d\d:/.test(written) && !/[+-]/.test(written)) return new Time(0, ms * 1000);
    const moment = parseClear(date ?? written);
    const instant = moment && instantOf(moment);
    if (instant === undefined) return written;
    const micros = microsOfDay(instant) + ms * 1000;
    const days = epochDays(instant) + Math.floor(micros / (DAY_MS * 1000));
    return new Time(days, micros % (DAY_MS * 1000) || undefined);
  }

  private numeric(written: string): Value {
    const value = Number(written);
    const style = this.book.styles[this.cell.style] ?? 0;
    if (!Number.isFinite(value)) return new Unusable(`the damaged number ${written}`);
    if (style === "time" && value >= 0 && value < 1) return new Time(0, Math.round(value * DAY_MS) * 1000);
    if (style === "percent") return new Percentage(String(value));
    if (typeof style === "string") return timeOfSerial(value, this.book.dateSystem);
    // 731 in the format 00000 is the code 00731, and digits past a double's must not be lost.
    const isCode = /^-?\d+$/.test(written) && (written.length > 15 || (written.length < style && value >= 0));
    return isCode ? new Exact(written.padStart(style, "0")) : value;
  }
}
