import type { z } from "zod";
import { list, PlaypenError, quote } from "../core/errors.js";
import type { Connector } from "./connector.js";
import { embeddedOptions, serverOptions, tableReadOptions, tableWriteOptions } from "./database/options.js";
import { didYouMean } from "./errors.js";
import { fileOptions, writerOf } from "./files/file-kind.js";
import { databaseNamed, formatNamed, formatOf, formatsIn, storeOf } from "./lookup.js";
import { fileInputOptions, inputOptions, partitionOptions } from "./options.js";

/** Whether a statement reads or writes. */
export type Direction = "in" | "out";

/** The options that one kind of source or target takes, and what messages call it. */
export interface Dialect {
  readonly title: string;
  readonly schemas: readonly z.ZodObject[];
}

/** Endings that name a file, though not one that can be read or written. */
export const FOREIGN_ENDING = /\.(?:xls|xlsb|xlsm|ods|zip|bz2|xz|zst|xpt|dta|sav|feather|avro|orc)$/i;

/**
 * The kinds of source or target that a path and its `db=` may stand for. A `*` in either is a part
 * that is not known yet; without one there is exactly one kind.
 */
export function dialectsOf(
  connectors: readonly Connector[],
  direction: Direction,
  path: string,
  db: string | undefined,
): Dialect[] {
  const namesOf = (some: readonly Connector[]): string[] => some.map(({ name }) => name);
  const all = formatsIn(connectors);
  const usable = all.filter(({ writer }) => direction === "in" || writer !== undefined);
  const databases = connectors.filter(({ name }) => databaseNamed(connectors, name));
  if (db === "*")
    return namesOf([...databases, ...usable]).flatMap((name) =>
      dialectsOf(connectors, direction, path, name),
    );
  const database = databaseNamed(connectors, db);
  if (database !== undefined) {
    const [reach, extra = []] =
      database.kind === "server" ? [serverOptions, database.writeOptions] : [embeddedOptions];
    const own = direction === "in" ? [tableReadOptions, inputOptions] : [tableWriteOptions, extra].flat();
    return [{ title: `a ${database.title} ${direction}put`, schemas: [reach, ...own] }];
  }
  if (db !== undefined && formatNamed(connectors, db) === undefined) {
    const kinds = namesOf([...databases, ...all]);
    throw new PlaypenError(
      `unknown db ${quote(db)}${didYouMean(db, kinds) || `; it is one of ${list(kinds)}`}`,
    );
  }
  const store = storeOf(connectors, path);
  const foreign = db === undefined ? FOREIGN_ENDING.exec(path)?.[0] : undefined;
  if (foreign !== undefined)
    throw new PlaypenError(
      `${foreign} files are not supported; save it in one of these formats: ${list(namesOf(all))}`,
    );
  const isOpen = db === undefined && /\*(?:\.gz)?$/i.test(path);
  const stores = path.startsWith("*") ? connectors.filter((each) => each.kind === "store") : [store];
  const own =
    direction === "in"
      ? [inputOptions, fileInputOptions]
      : [partitionOptions, ...stores.flatMap(({ writeOptions }) => writeOptions)];
  return (isOpen ? usable : [formatOf(connectors, path, db)]).map((format) => ({
    title: `a ${store.scheme ? "" : "local "}${format.title} ${direction}put`,
    schemas: [fileOptions, (direction === "in" ? format.reader : writerOf(format)).options, ...own],
  }));
}
