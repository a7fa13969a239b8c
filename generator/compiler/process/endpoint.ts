import type { z } from "zod";
import { PARAM_NAME, PARAM_TOKEN, reasonOf } from "../../../runtime/entries/basics.js";
import {
  isPattern,
  CONNECTORS,
  databaseNamed,
  dialectsOf,
  FOREIGN_ENDING,
  formatOfPath,
  isGzipName,
} from "../../../runtime/entries/connectors.js";
import type { Diagnostics, Word } from "../diagnostics.js";
import type { TableDef } from "../schema/model.js";
import { keyField } from "./grouping.js";
import type { OptionSet } from "./options.js";
import type { IoStatement } from "./syntax.js";

/** A field in an output's path. */
export const PARTITION = /(?<![${])\{(\p{XIDC}+)\}/gu;

/** What an `in` statement reads or an `out` statement writes. */
export interface EndpointDef {
  /** The path, with any parameter in `${…}`. */
  readonly path: string;
  readonly options: Record<string, string>;
  readonly partitions: readonly string[];
}

/** Decides whether a statement's path is a file, an object or a table, and checks its options for that. */
export function readEndpoint(
  { kind, path: written }: IoStatement,
  table: TableDef | undefined,
  options: OptionSet,
  diagnostics: Diagnostics,
): EndpointDef {
  const partitions: string[] = [];
  const fieldAt = (word: Word): string =>
    (table && diagnostics.attempt(() => keyField(word, table))?.name) ?? word.text;
  const spell = (_: string, text: string, at: number): string => {
    partitions.push(fieldAt({ text, place: written.placeOf(at + 1) }));
    return `{${partitions.at(-1)}}`;
  };
  const path = PARAM_NAME.test(written.text)
    ? `\${${written.text}}`
    : kind === "out"
      ? written.text.replaceAll(PARTITION, spell)
      : written.text;
  options.noteParams({ text: path, place: written.place });
  // From here on a parameter is a `*`: a part of the name that is not known yet.
  const outline = path.replaceAll(new RegExp(PARAM_TOKEN, "g"), "*");
  const given = options.peek("db");
  const db =
    given?.text ??
    (isTableName(outline) &&
    partitions.length === 0 &&
    !isPattern(path.replaceAll(new RegExp(PARAM_TOKEN, "g"), ""))
      ? "pg"
      : undefined);
  let dialects: Array<{ title: string; schemas: readonly z.ZodObject[] }>;
  try {
    dialects = dialectsOf(CONNECTORS, kind, outline, db !== undefined && PARAM_TOKEN.test(db) ? "*" : db);
  } catch (error) {
    diagnostics.error(
      "bad-option",
      given?.place ?? written.place,
      reasonOf(error),
      CONNECTORS.flatMap((each) => (each.kind === "store" ? [] : each.name)),
    );
    return { path, options: {}, partitions };
  }
  const idle = databaseNamed(CONNECTORS, db) ? options.skip("compress") : undefined;
  if (idle !== undefined)
    diagnostics.warning("ignored", idle, "the option compress is accepted, but does nothing for a database");
  const [filename, others] = [options.peek("filename"), options.peek("others")];
  if (partitions.length > 0 && databaseNamed(CONNECTORS, db))
    diagnostics.error(
      "bad-option",
      written.place,
      "a {field} in the path gives files, so it cannot be in a table's name",
    );
  if (others !== undefined && partitions.length === 0 && kind === "out")
    diagnostics.error("bad-option", others.place, "others is for a path with a {field} in it");
  const title = dialects.length === 1 ? (dialects[0]?.title ?? "") : `an ${kind}put`;
  const rest = options.takeRest(
    dialects.flatMap(({ schemas }) => schemas),
    title,
  );
  if (filename !== undefined && rest.filename !== undefined) {
    rest.filename = fieldAt(filename);
    const isFit = table?.fields.every(
      ({ name, type }) => name !== rest.filename || (type === "char" && table.fields.length > 1),
    );
    if (isFit === false)
      diagnostics.error(
        "bad-option",
        filename.place,
        "filename needs a char field, beside those that the files have",
      );
  }
  return { path, partitions, options: db === undefined ? rest : { db, ...rest } };
}

/** Whether a path with no `db=` names a database table: it is dotted, with no known file ending. */
export function isTableName(outline: string): boolean {
  return (
    /^[^/\\.]+(?:\.[^/\\.]+)+$/.test(outline) &&
    formatOfPath(CONNECTORS, outline) === undefined &&
    !isGzipName(outline) &&
    !FOREIGN_ENDING.test(outline)
  );
}
