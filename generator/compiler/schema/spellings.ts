import type { FieldType } from "../../../runtime/entries/basics.js";

/** The types of `where`. `int` and `num` are both numbers, which compare exactly. */
export type WhereType = "number" | "decimal" | "text" | "bool" | "date" | "datetime" | "array" | "nil";

/** All that the compiler knows of a field type. */
export interface Spelling {
  /** The words that other tools use for it. */
  readonly others: readonly string[];
  /** Its TypeScript type, and the core's test of that. */
  readonly ts: string;
  readonly is: string;
  readonly python: string;
  readonly proto: string;
  /** What a reader of the `.proto` must know besides. */
  readonly note?: string;
  /** The methods of `WireWriter` and `WireReader`. */
  readonly write: string;
  readonly read: string;
  /** Roughly the bytes of memory that a value takes, besides its characters or elements. */
  readonly bytes: number;
  readonly where: WhereType;
  /** The DuckDB types that a query may give for it. Whether each value fits is seen in the run. */
  readonly results: RegExp;
}

const NUMBER = String.raw`(?:U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\))`;
const NUMBERS = new RegExp(`^${NUMBER}$`);
const TIMES = /^(?:DATE|TIMESTAMP.*|VARCHAR)$/;

/** How each type is spelt in each language. */
export const SPELLINGS: Readonly<Record<FieldType, Spelling>> = {
  num: {
    others: ["number", "numeric", "float", "double", "real"],
    ts: "number",
    is: "isNum",
    python: "float",
    proto: "double",
    write: "num",
    read: "num",
    bytes: 24,
    where: "number",
    results: NUMBERS,
  },
  int: {
    others: ["integer", "bigint", "long"],
    ts: "bigint",
    is: "isInt",
    python: "int",
    proto: "sfixed64",
    write: "int",
    read: "int",
    bytes: 32,
    where: "number",
    results: NUMBERS,
  },
  decimal: {
    others: ["money", "currency", "dec"],
    ts: "rt.Decimal",
    is: "isDecimal",
    python: "Decimal",
    proto: "string",
    write: "decimal",
    read: "decimal",
    bytes: 56,
    where: "decimal",
    results: NUMBERS,
  },
  char: {
    others: ["string", "str", "text", "varchar", "character", "enum"],
    ts: "string",
    is: "isChar",
    python: "str",
    proto: "string",
    write: "text",
    read: "text",
    bytes: 24,
    where: "text",
    results: /^(?:VARCHAR|UUID|JSON|ENUM\(.*\))$/s,
  },
  bool: {
    others: ["boolean", "logical"],
    ts: "boolean",
    is: "isBool",
    python: "bool",
    proto: "bool",
    write: "bool",
    read: "bool",
    bytes: 8,
    where: "bool",
    results: /^BOOLEAN$/,
  },
  date: {
    others: [],
    ts: "rt.IsoDate",
    is: "isDate",
    python: "date",
    proto: "string",
    note: "YYYY-MM-DD",
    write: "text",
    read: "date",
    bytes: 40,
    where: "date",
    results: TIMES,
  },
  datetime: {
    others: ["timestamp", "time"],
    ts: "rt.IsoDateTime",
    is: "isDateTime",
    python: "datetime",
    proto: "string",
    note: "YYYY-MM-DDThh:mm:ss.ffffffZ",
    write: "text",
    read: "datetime",
    bytes: 56,
    where: "datetime",
    results: TIMES,
  },
  array: {
    others: ["list"],
    ts: "readonly number[]",
    is: "isArray",
    python: "list[float]",
    proto: "NumArray",
    write: "array",
    read: "array",
    bytes: 56,
    where: "array",
    results: new RegExp(String.raw`^(?:${NUMBER}|"NULL")\[\d*\]$`),
  },
};
