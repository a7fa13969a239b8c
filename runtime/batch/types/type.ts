/** What every field type says of its values. */
interface Described {
  /** The `typeof` of its values. */
  readonly typeOf: "number" | "bigint" | "string" | "boolean" | "object";
  readonly is: (value: unknown) => boolean;
}

/** Writes the value at an index of a column as text, from `at`, and gives the end. It may spoil all of `LONGEST_TEXT` bytes. */
export type Formatter = (column: DataView, index: number, out: DataView, at: number) => number;

/** The room that a `Formatter` needs. */
export const LONGEST_TEXT = 44;

/** What is settled about how a field is written, and so needs no second look. Each is -1 if it is not. */
export interface Marks {
  /** The bytes of a number's decimal mark and thousands mark. */
  readonly decimal: number;
  readonly group: number;
  /** Where the day is in a date such as `31/03/2025`: 0 or 3. */
  readonly dayAt: number;
  /** The only byte that may stand between its parts. */
  readonly dateMark: number;
}

/** Says that a value has been stored, and that `format` would write the very text that it came from. */
export const VERBATIM = 1;

/** Whether a value has been stored. */
export type Parsed = boolean | typeof VERBATIM;

/** The marks of a number as a program writes it. */
export const PLAIN_MARKS: Marks = { decimal: 0x2e, group: -1, dayAt: -1, dateMark: -1 };

/** A type whose values each take `width` bytes of a column. */
export interface FixedType<Value = unknown> extends Described {
  readonly kind: "int8" | "int32" | "int64" | "int128" | "float64";
  readonly width: 1 | 4 | 8 | 16;
  /** For a decimal number, the places that its units stand for. */
  readonly scale?: number;
  load(this: void, column: DataView, index: number): Value;
  store(this: void, column: DataView, index: number, value: Value): void;
  /** For a type that does not use every pattern of its bytes. */
  readonly isInRange?: (column: DataView, index: number) => boolean;
  /** Stores text in the type's plainest form, and declines any other. It may say `VERBATIM` in place of `true`. */
  readonly parse: (
    text: Uint8Array,
    start: number,
    end: number,
    column: DataView,
    index: number,
    marks: Marks,
  ) => Parsed;
  readonly format: Formatter;
}

/** A type whose values lie end to end in a column: as UTF-8, or as doubles. */
export interface VariableType extends Described {
  readonly kind: "text" | "list";
  readonly width: 0;
}

/** All that the runtime knows of a field type. Its `kind` is how a column holds it. */
export type ValueType = FixedType | VariableType;
