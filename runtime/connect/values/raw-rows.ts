import { LEFT_OUT, splitBatch, type Batch, type Column } from "../../batch/batch.js";
import { ColumnBuilder, selectRows } from "../../batch/column-builder.js";
import { valuesOf } from "../../batch/rows.js";
import { BOOL } from "../../batch/types/bool.js";
import { PLAIN_MARKS, type FixedType } from "../../batch/types/type.js";
import { valueTypeOf } from "../../batch/types/value-type.js";
import { PlaypenError, quote, show, ValueError } from "../../core/errors.js";
import { fieldAt, headerOf, type TableShape } from "../../core/table.js";
import type { Placement } from "../columns.js";
import type { TextOptions } from "../options.js";
import { findBreaches } from "./breaches.js";
import { CellError, FormError, type Cells } from "./cells.js";
import { FieldReader, plainValue } from "./field-reader.js";
import type { FieldForm } from "./forms.js";
import { bearsOut, plainOnly } from "./guessed.js";
import type { Digits } from "./number-text.js";
import { fillValues } from "./plain.js";
import type { Value } from "./source-value.js";
import { TextValues } from "./text-values.js";

/** Where a table's fields are in a source, and how messages name its cells. */
export interface Mapping {
  readonly headers: readonly string[];
  readonly placements: ReadonlyArray<Placement | undefined>;
  /** Names a row, or one of its cells. */
  describe(place: number, column?: number): string;
  /** The columns whose values a message gives too, since nobody can look a row up by its place. */
  readonly identifying?: readonly number[];
}

/** A test of some fields, which is put to bad rows too. */
export interface Watch {
  readonly fields: readonly string[];
  readonly test: (row: never) => boolean;
}

/** What has come of that. A row is untested if one of those fields cannot be read. */
export type Watched = "passes" | "fails" | "untested";

/** A row that could not be read. */
export interface BadRow {
  /** How many good rows of its batch come before it. */
  readonly after: number;
  readonly place: number;
  readonly reason: string;
  /** The row as the source has it. */
  readonly raw: unknown;
  /** Whether it casts doubt on the other rows, and so cannot be set aside. No row after it has been read. */
  readonly isFatal: boolean;
  readonly watched?: Watched | undefined;
}

/** What some rows of a source have given. It is plain data. */
export interface Decoded {
  readonly batch: Batch;
  readonly bad: readonly BadRow[];
  readonly skipped: number;
}

/** Cuts decoded rows into parts of about `bytes()` bytes. Each bad row stays with its neighbours. */
export function* splitDecoded(whole: Decoded, bytes: () => number): Generator<Decoded> {
  if (whole.batch.length === 0) yield whole;
  let start = 0;
  for (const batch of splitBatch(whole.batch, Infinity, bytes)) {
    const end = start + batch.length;
    const own = whole.bad.filter(({ after }) => after <= end && (after > start || start === 0));
    yield {
      batch,
      bad: own.map((row) => ({ ...row, after: row.after - start })),
      skipped: start === 0 ? whole.skipped : 0,
    };
    start = end;
  }
}

type OnError = (row: number, error: PlaypenError) => void;

/** Some rows of a source, and the way to read them as a table's. */
export class RawRows {
  constructor(
    readonly cells: Cells,
    private readonly mapping: Mapping,
    private readonly reader: FieldReader,
  ) {}

  /** A field's value as the source has it. */
  value(row: number, index: number): Value {
    const placement = this.mapping.placements[index];
    return placement === undefined ? null : this.cells.value(row, placement.column);
  }

  /** Shows `takes` the bytes of each of a field's values, and leaves any other row to `other`. Says no if the source has no such bytes. */
  offer(
    index: number,
    takes: (text: Uint8Array, start: number, end: number, isText: boolean) => boolean,
    other: (row: number) => void,
  ): boolean {
    const parse: FixedType["parse"] = (text, start, end, _column, _row, marks) =>
      takes(text, start, end, marks !== PLAIN_MARKS);
    const builder = new ColumnBuilder({ ...BOOL, parse }, this.cells.size);
    const column = this.mapping.placements[index]?.column ?? 0;
    return this.cells.fill?.(column, builder, other, { ...PLAIN_MARKS, decimal: -1 }) ?? false;
  }

  /**
   * Reads the rows a column at a time. A row with several bad values is known by its first. The `unread` fields are
   * only checked. With `isBrief`, the batch will not outlast the cells, so text can stay in them until it is needed.
   */
  decode(unread: readonly number[] = [], watch?: Watch, isBrief = false): Decoded {
    const { cells, reader } = this;
    const errors = new Map<number, PlaypenError>();
    let end = cells.size;
    const isLost = (row: number): boolean => row >= end || errors.has(row);
    const note: OnError = (row, error) => {
      if (isLost(row)) return;
      errors.set(row, error);
      if (!(error instanceof ValueError)) end = row + 1;
    };
    const places = placesOf(cells, note);
    const columns = reader.table.fields.map((field, index) => {
      const [read, place] = [
        (): Column => this.column(index, note, isLost),
        this.mapping.placements[index]?.column,
      ];
      const cannotFail =
        cells.isText && field.type === "char" && !(field.required || field.values || field.isGuessed);
      if (!unread.includes(index))
        return (isBrief && cannotFail && place !== undefined && cells.defer?.(place, read)) || read();
      if (!cannotFail) read();
      return LEFT_OUT;
    });
    const [batch, skipped] = [{ length: cells.size, columns, places }, cells.skipped ?? 0];
    if (errors.size === 0) return { batch, bad: [], skipped };
    const [rows, watched] = [[...places.keys()].slice(0, end), watch && this.watched(watch)];
    return {
      batch: selectRows(
        reader.table,
        batch,
        rows.filter((row) => !errors.has(row)),
      ),
      bad: rows
        .filter((row) => errors.has(row))
        .map((row, at) => ({
          ...this.badRow(row, errors.get(row) as PlaypenError),
          after: row - at,
          watched: watched?.(row),
        })),
      skipped,
    };
  }

  /** Reads one field. A row that `isLost` already, or that goes to `onError`, has no value. */
  column(index: number, onError: OnError, isLost: (row: number) => boolean): Column {
    const { cells, reader } = this;
    const field = fieldAt(reader.table, index);
    const type = valueTypeOf(field);
    const builder = new ColumnBuilder(field.isGuessed ? plainOnly(type) : type, cells.size, field.arraylen);
    const readOne = (row: number): void => {
      builder.length = row;
      try {
        if (field.isGuessed && !bearsOut(field, this.value(row, index), reader.texts.options, cells.isText))
          throw new FormError(index, "does not bear out the type that was guessed");
        builder.push(isLost(row) ? null : reader.read(cells, row, index));
      } catch (error) {
        if (!(error instanceof PlaypenError)) throw error;
        const { message } = error;
        onError(row, error.constructor === ValueError ? new CellError(index, message) : error);
        builder.pushMissing();
      }
    };
    const placement = this.mapping.placements[index];
    const isQuick = placement?.spread === undefined && !(field.isGuessed && field.type === "char");
    const marks = isQuick ? reader.texts.plainMarks(index) : undefined;
    const isFilled =
      placement &&
      marks &&
      (cells.fill
        ? cells.fill(placement.column, builder, readOne, marks)
        : fillValues(cells, placement.column, builder, readOne));
    if (!isFilled) for (let row = 0; row < cells.size; row++) readOne(row);
    builder.length = cells.size;
    const column = builder.finish();
    if (isFilled) cells.filled?.(placement.column, column, type);
    findBreaches(field, column, (row, problem) => onError(row, new CellError(index, problem)));
    return column;
  }

  /** The digits of a field's number, whatever its type can hold. Throws if it is none. */
  digits(row: number, index: number): Digits | null {
    return this.reader.digits(this.cells, row, index);
  }

  /** Throws a row's error, if it has one, with its place. */
  refuse(row: number, error: PlaypenError | undefined): void {
    if (error !== undefined) throw new PlaypenError(this.badRow(row, error).reason);
  }

  private watched({ fields, test }: Watch): (row: number) => Watched {
    const { cells, reader } = this;
    const spoilt = new Set<number>();
    const values = [...reader.table.fields.entries()]
      .filter(([, { name }]) => fields.includes(name))
      .map(([index, field]) => {
        const column = this.column(
          index,
          (row) => spoilt.add(row),
          (row) => cells.fault?.(row) !== undefined,
        );
        return [field.name, valuesOf(field, column)] as const;
      });
    return (row) => {
      if (values.length < fields.length || spoilt.has(row) || cells.fault?.(row)) return "untested";
      return test(Object.fromEntries(values.map(([name, valueAt]) => [name, valueAt(row)])) as never)
        ? "passes"
        : "fails";
    };
  }

  /** An error of a row, with its place. Any but a bad value has named its place already. */
  private badRow(row: number, error: PlaypenError): Omit<BadRow, "after"> {
    const { cells, mapping } = this;
    const place = cells.place(row);
    const { message } = error;
    let reason = error instanceof ValueError ? `${mapping.describe(place)}: ${message}` : message;
    if (error instanceof CellError || error instanceof FormError) {
      const cell = mapping.describe(place, mapping.placements[error.index]?.column);
      const joint = /^(is|has) /.test(message) ? " " : ": ";
      reason = `${cell}: column ${quote(headerOf(fieldAt(this.reader.table, error.index)))}${joint}${message}`;
    }
    if (!(error instanceof ValueError)) return { place, reason, raw: undefined, isFatal: true };
    const raw =
      cells.raw?.(row) ??
      Object.fromEntries(
        mapping.headers.map((header, column) => [header, plainValue(cells.value(row, column))]),
      );
    const hint = cells.hint !== undefined && place >= cells.hint.line ? cells.hint.text : "";
    const known = (mapping.identifying ?? []).map((column) => {
      const value = plainValue(cells.value(row, column));
      return `${mapping.headers[column]}=${typeof value === "bigint" ? value : show(value)}`;
    });
    if (known.length > 0) reason += `; the row has ${known.join(", ")}`;
    return { place, reason: reason + hint, raw, isFatal: false };
  }
}

/** The place of each row. `onError` hears of each that could not be split into cells. */
function placesOf(cells: Cells, onError: OnError): Float64Array {
  const places = new Float64Array(cells.size);
  for (let row = 0; row < places.length; row++) {
    places[row] = cells.place(row);
    const fault = cells.fault?.(row);
    if (fault !== undefined) onError(row, fault);
  }
  return places;
}

/** Makes the function that joins a source's cells to the way that they are read. */
export function rawRowsMaker(
  mapping: Mapping,
  table: TableShape,
  options: TextOptions,
  forms: readonly FieldForm[],
): (cells: Cells) => RawRows {
  const reader = new FieldReader(table, mapping.placements, new TextValues(table, options, forms));
  return (cells) => new RawRows(cells, mapping, reader);
}
