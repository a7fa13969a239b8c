import type { Diagnostics, SourceFile } from "../diagnostics.js";
import { readBlocks } from "./blocks.js";
import { readDictionary } from "./dictionary.js";
import type { Schema } from "./model.js";
import { resolveTables } from "./resolve.js";

/** Reads both schema files. Gives nothing if one cannot be read far enough to check against. */
export function readSchema(
  dictionary: SourceFile,
  tables: SourceFile,
  diagnostics: Diagnostics,
): Schema | undefined {
  const fields = readDictionary(dictionary, diagnostics);
  const blocks = fields && readBlocks(tables, fields, diagnostics);
  return fields && blocks && { fields, tables: resolveTables(blocks, fields, diagnostics) };
}
