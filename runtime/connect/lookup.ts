// Which connector a path and its `db=` stand for.
import { PlaypenError } from "../core/errors.js";
import type { TableShape } from "../core/table.js";
import type { Connector, Embedded, Server, Store } from "./connector.js";
import type { BlockDecoder, Format, Piece } from "./format.js";
import { tableOfFiles } from "./many-files.js";
import { RawRows } from "./values/raw-rows.js";

/** The formats among some connectors. The first is the default. */
export function formatsIn(connectors: readonly Connector[]): Format[] {
  return connectors.filter((each) => each.kind === "format");
}

/** The format that `db=` names, if it names one. */
export function formatNamed(connectors: readonly Connector[], db: string | undefined): Format | undefined {
  return formatsIn(connectors).find(({ name }) => name === db?.toLowerCase());
}

/** The format that a file's ending stands for, under any `.gz`. */
export function formatOfPath(connectors: readonly Connector[], path: string): Format | undefined {
  const name = path.toLowerCase().replace(/\.gz$/, "");
  return formatsIn(connectors).find(({ endings }) => endings.some((ending) => name.endsWith(ending)));
}

/** The format of a file: as `db=` says, or else its ending, or else the default. */
export function formatOf(connectors: readonly Connector[], path: string, db: string | undefined): Format {
  return (
    formatNamed(connectors, db) ?? formatOfPath(connectors, path) ?? (formatsIn(connectors)[0] as Format)
  );
}

/** The kind of database that `db=` names, if it names one. */
export function databaseNamed(
  connectors: readonly Connector[],
  db: string | undefined,
): Server | Embedded | undefined {
  const named = connectors.find(({ name }) => name === db?.toLowerCase());
  return named?.kind === "server" || named?.kind === "embedded" ? named : undefined;
}

/** The store that holds a path. Throws if there is none for its scheme. */
export function storeOf(connectors: readonly Connector[], path: string): Store {
  const scheme = /^([a-z][a-z\d+]+):\/\//i.exec(path)?.[1];
  const store = connectors
    .filter((each) => each.kind === "store")
    .find((each) => each.scheme === scheme?.toLowerCase());
  if (store !== undefined) return store;
  throw new PlaypenError(
    `${scheme}:// is not a kind of path that can be used here; a node with no input can fetch it`,
  );
}

/** Whether a file's name says that it is compressed. */
export function isGzipName(path: string): boolean {
  return path.toLowerCase().endsWith(".gz");
}

/** Makes the function that cuts each piece of one source into cells. */
export function cutter(
  connectors: readonly Connector[],
  table: TableShape,
): (piece: Piece) => Iterable<RawRows> {
  let [decoder, file]: [BlockDecoder | undefined, number | undefined] = [undefined, undefined];
  return (piece) => {
    if (piece instanceof RawRows) return [piece];
    if (piece.file?.index !== file) [decoder, file] = [undefined, piece.file?.index];
    decoder ??= connectors
      .find(({ name }) => name === piece.connector)
      ?.decoder?.(piece.plan, tableOfFiles(table, piece.file?.field));
    return (decoder as BlockDecoder)(piece);
  };
}
