import type { Emit } from "../config.js";
import { Diagnostics, lineOf, SourceError } from "../diagnostics.js";
import type { TableDef } from "../schema/model.js";
import { plainPath, type Inputs } from "../sources.js";
import type { Model } from "./describe.js";
import { emitJsonSchemas } from "./json-schema.js";
import { emitDefinitions } from "./sql.js";
import { fillTemplate } from "./template.js";
import { emitTypeScript } from "./typescript.js";
import { emitZod } from "./zod.js";

/** What the entries of `emit` have made. */
export interface Emitted {
  readonly files: Map<string, string>;
  /** For each file, the `out` of its entry. */
  readonly outs: Map<string, string>;
  /** The folders that hold files with the generated header, and the files that have none. */
  readonly folders: string[];
  readonly plain: string[];
}

const OWN_PATHS =
  /^src\/(?:(?:queues|processes|nodes|python\/playpen)\/|(?:dictionary\.csv|tables\.csv|queues\.lock)$)/i;

/** Makes the files of each entry of `emit`. */
export async function emitTargets(
  { settings, templates }: Inputs,
  model: Model,
  diagnostics: Diagnostics,
): Promise<Emitted> {
  const emitted: Emitted = { files: new Map(), outs: new Map(), folders: [], plain: [] };
  const owners = new Map<string, Emit>();
  for (const entry of settings?.emit ?? []) {
    const out = plainPath(entry.out);
    try {
      const files =
        "template" in entry
          ? await fillTemplate(entry, templates.get(entry.template), out, model)
          : await filesOf(entry, out, model.tables);
      for (const [written, text] of files) {
        const path = written.replace(/^\.\//, "");
        const rival = owners.get(path.toLowerCase());
        if (rival !== undefined)
          throw new SourceError(
            "config",
            entry.place,
            `${path} is also written by the entry at ${lineOf(rival.place)}`,
          );
        if (OWN_PATHS.test(path))
          throw new SourceError(
            "config",
            entry.place,
            `${path} is among the playpen's own files; choose another out`,
          );
        owners.set(path.toLowerCase(), entry);
        emitted.files.set(path, text);
        emitted.outs.set(path, out);
        if ("template" in entry) emitted.plain.push(path);
      }
      if (!("template" in entry)) emitted.folders.push(out);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      diagnostics.error(error.code, error.place, error.message);
    }
  }
  return emitted;
}

async function filesOf(
  entry: Exclude<Emit, { template: string }>,
  out: string,
  tables: readonly TableDef[],
): Promise<Array<[string, string]>> {
  if (entry.target === "json-schema") return emitJsonSchemas(tables, out);
  if (entry.target === "sql") return emitDefinitions(tables, out, entry);
  const ending = entry.import_extension === "none" ? "" : `.${entry.import_extension}`;
  return entry.target === "zod" ? emitZod(tables, out, ending) : emitTypeScript(tables, out, ending);
}
