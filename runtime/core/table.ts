import type { Typed } from "./types.js";
import type { WireReader } from "./wire/reader.js";
import type { WireWriter } from "./wire/writer.js";

/** A field, as `dictionary.csv` declares it and a table marks it. */
export interface Field extends Typed {
  readonly name: string;
  /** Its number in the marshalled bytes, where that is not its position from 1. */
  readonly number?: number;
  readonly required?: boolean;
  /** Whether it is part of its table's key. */
  readonly key?: boolean;
  readonly arraylen?: number;
  /** All that a `char` may hold. */
  readonly values?: readonly string[];
  /** The least and the most that it may hold, as their type writes them. */
  readonly min?: string | undefined;
  readonly max?: string | undefined;
  /** The header that data files use, where that is not the name. */
  readonly column?: string;
  /** A date pattern, or `percent`. */
  readonly format?: string;
  /** Whether its type is a guess, so that reading stops at any value that does not bear it out. A guessed `char` has only missing ones, and the table has all the columns. */
  readonly isGuessed?: boolean | undefined;
}

/** A row whose values may still be anything. */
export type Unchecked<Row> = { readonly [Name in keyof Row]: unknown };

/** A table's name and fields. */
export interface TableShape {
  readonly name: string;
  readonly fields: readonly Field[];
}

/** What the generator writes for each table: its shape, and straight-line code to marshal its rows. */
export interface Table<Row extends object = object> extends TableShape {
  /** What a batch's `schema` holds. It changes only when old and new bytes could not be read as each other. */
  readonly id: bigint;
  /** The other ids that it has had. Each has the reason why such bytes are refused, unless they can be read. */
  readonly otherIds?: ReadonlyArray<readonly [id: bigint, reason?: string]>;
  /** Whether every value fits its field. */
  accepts(row: Unchecked<Row>): boolean;
  /** Roughly how many bytes of memory the row holds. */
  size(row: Row): number;
  /** Writes the row's fields from a position, and returns the next. */
  encode(row: Row, wire: WireWriter, start: number): number;
  decode(wire: WireReader): Unchecked<Row>;
}

/** The field at `index`, which must be there. */
export function fieldAt(table: TableShape, index: number): Field {
  const field = table.fields[index];
  if (field === undefined) throw new RangeError(`table ${table.name} has no field ${index}`);
  return field;
}

/** The header under which a field is written. */
export function headerOf(field: Field): string {
  return field.column ?? field.name;
}
