import type { z } from "zod";
import { PARAM_NAME, PARAM_TOKEN, reasonOf } from "../../../runtime/entries/basics.js";
import {
  CONNECTORS,
  databaseNamed,
  dialectsOf,
  FOREIGN_ENDING,
  formatOfPath,
  isGzipName,
} from "../../../runtime/entries/connectors.js";
import type { Diagnostics } from "../diagnostics.js";
import type { OptionSet } from "./options.js";
import type { IoStatement } from "./syntax.js";

/** What an `in` statement reads or an `out` statement writes. */
export interface EndpointDef {
  /** The path, with any parameter in `${…}`. */
  readonly path: string;
  readonly options: Record<string, string>;
}

/** Decides whether a statement's path is a file, an object or a table, and checks its options for that. */
export function readEndpoint(
  { kind, path: written }: IoStatement,
  options: OptionSet,
  diagnostics: Diagnostics,
): EndpointDef {
  const path = PARAM_NAME.test(written.text) ? `\${${written.text}}` : written.text;
  options.noteParams({ text: path, place: written.place });
  // From here on a parameter is a `*`: a part of the name that is not known yet.
  const outline = path.replaceAll(new RegExp(PARAM_TOKEN, "g"), "*");
  const given = options.peek("db");
  const db = given?.text ?? (isTableName(outline) ? "pg" : undefined);
  let dialects: Array<{ title: string; schemas: readonly z.ZodObject[] }>;
  try {
    dialects = dialectsOf(CONNECTORS, kind, outline, db !== undefined && PARAM_TOKEN.test(db) ? "*" : db);
  } catch (error) {
    diagnostics.error(given?.place ?? written.place, reasonOf(error));
    return { path, options: {} };
  }
  const idle = databaseNamed(CONNECTORS, db) ? options.skip("compress") : undefined;
  if (idle !== undefined)
    diagnostics.warning(idle, "the option compress is accepted, but does nothing for a database");
  const title = dialects.length === 1 ? (dialects[0]?.title ?? "") : `an ${kind}put`;
  const rest = options.takeRest(
    dialects.flatMap(({ schemas }) => schemas),
    title,
  );
  return { path, options: db === undefined ? rest : { db, ...rest } };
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
