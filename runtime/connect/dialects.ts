import * as z from "zod";
import { rejectOptions } from "../engine/steps/rejects.js";
import { didYouMean, list, PlaypenError, quote } from "./errors.js";
import { fileOptions, writerOf } from "./files/file-kind.js";
import { formatNamed, formatOfPath, FORMATS, type Format } from "./formats.js";
import { columnOptions, flag, oneOf, parsedBy, textOptions, wholeNumber } from "./options.js";
import { secretPath } from "./secrets/store.js";

/** Whether a statement reads or writes. */
export type Direction = "in" | "out";

/** The options that one kind of source or target takes, and what messages call it. */
export interface Dialect {
  readonly title: string;
  readonly schemas: readonly z.ZodObject[];
}

/** Endings that name a file, though not one that can be read or written. */
export const FOREIGN_ENDING = /\.(?:xls|xlsb|xlsm|ods|zip|bz2|xz|zst|xpt|dta|sav|feather|avro|orc)$/i;

const names = parsedBy((text) => text.split(",").map((name) => name.trim()));

/** The options of an S3 output, beyond those of its format. */
export const s3WriteOptions = z.object({ mode: oneOf("replace", "append").default("replace") });

/** The options of every database input. */
export const tableReadOptions = textOptions.extend({ db: z.string(), select: z.string().optional() });

/** The options of every database output. */
export const tableWriteOptions = columnOptions.extend({
  db: z.string(),
  create: flag(),
  mode: oneOf("append", "replace").default("append"),
  key: names.optional(),
  allow_empty: flag(),
});

/** The option that says how to reach a database server. */
const serverOptions = z.object({ connection: parsedBy(secretPath).optional() });

/** The option that names a DuckDB file. */
export const duckdbOptions = z.object({ file: z.string({ error: 'is needed: db=duckdb(file="…")' }) });

/** The options of a SQL Server bulk load. */
export const bulkOptions = z.object({
  check_constraints: flag(true),
  fire_triggers: flag(true),
  keep_nulls: flag(true),
  tablock: flag(),
  kb: wholeNumber(1).optional(),
  rows: wholeNumber(1).optional(),
  order: names.optional(),
});

const DATABASES = new Map([
  ["pg", { title: "PostgreSQL", both: serverOptions, out: [] }],
  ["mssql", { title: "SQL Server", both: serverOptions, out: [bulkOptions] }],
  ["duckdb", { title: "DuckDB", both: duckdbOptions, out: [] }],
]);

/** Whether a path names an S3 object. */
export function isS3(path: string): boolean {
  return /^s3:\/\//i.test(path);
}

/** Whether `db=` names a database, rather than a file format. */
export function isDatabase(db: string | undefined): boolean {
  return DATABASES.has(db?.toLowerCase() ?? "");
}

/**
 * The kinds of source or target that a path and its `db=` may stand for. A `*` in either is a part
 * that is not known yet; without one there is exactly one kind.
 */
export function dialectsOf(direction: Direction, path: string, db: string | undefined): Dialect[] {
  const kinds = [...DATABASES.keys(), ...Object.keys(FORMATS)];
  if (db === "*")
    return kinds
      .filter((kind) => canUse(direction, kind))
      .flatMap((kind) => dialectsOf(direction, path, kind));
  const database = DATABASES.get(db?.toLowerCase() ?? "");
  if (database !== undefined) {
    const own = direction === "in" ? [tableReadOptions, rejectOptions] : [tableWriteOptions, ...database.out];
    return [{ title: `a ${database.title} ${direction}put`, schemas: [database.both, ...own] }];
  }
  if (db !== undefined && formatNamed(db) === undefined) {
    throw new PlaypenError(
      `unknown db ${quote(db)}${didYouMean(db, kinds) || `; it is one of ${list(kinds)}`}`,
    );
  }
  const scheme = /^([a-z][a-z\d+]+):\/\//i.exec(path)?.[1];
  if (scheme !== undefined && !isS3(path)) {
    throw new PlaypenError(
      `${scheme}:// is not a kind of path that can be used here; a node with no input can fetch it`,
    );
  }
  const foreign = db === undefined ? FOREIGN_ENDING.exec(path)?.[0] : undefined;
  if (foreign !== undefined)
    throw new PlaypenError(
      `${foreign} files are not supported; save it in one of these formats: ${list(Object.keys(FORMATS))}`,
    );
  const known = formatNamed(db) ?? formatOfPath(path);
  const open = Object.entries(FORMATS).flatMap(([kind, format]) => (canUse(direction, kind) ? [format] : []));
  const formats: Format[] = known ? [known] : /\*(?:\.gz)?$/i.test(path) ? open : [FORMATS.csv];
  const store =
    direction === "in" ? [rejectOptions] : isS3(path) || path.startsWith("*") ? [s3WriteOptions] : [];
  return formats.map((format) => ({
    title: `a ${isS3(path) ? "" : "local "}${format.title} ${direction}put`,
    schemas: [fileOptions, (direction === "in" ? format.reader : writerOf(format)).options, ...store],
  }));
}

function canUse(direction: Direction, kind: string): boolean {
  return direction === "in" || isDatabase(kind) || formatNamed(kind)?.writer !== undefined;
}
