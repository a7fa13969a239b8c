import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { count, PlaypenError } from "../../runtime/entries/basics.js";
import { CONNECTORS, databaseNamed } from "../../runtime/entries/connectors.js";
import { UsageError } from "../api/usage-error.js";
import { nameProblem, stemOf } from "../compiler/emit/names.js";
import { generateSchema } from "../compiler/generate.js";
import { isTableName } from "../compiler/process/endpoint.js";
import { DICTIONARY, TABLES } from "../compiler/sources.js";
import { findPlaypen, playpenAround, readSources } from "../project/find.js";
import { replaceFile } from "../project/replace-file.js";
import { addTable } from "../tools/infer/add-table.js";
import { infer } from "../tools/infer/infer.js";
import { opener, type OnProgress } from "../tools/infer/probe.js";
import { checkReuse, proposeFields, tableNameOf } from "../tools/infer/propose.js";
import { withScratchRun } from "../tools/scratch-run.js";
import { interruption } from "./interrupt.js";
import { note, refuse, summarize, tell } from "./print.js";
import { Progress } from "./progress.js";
import { databaseOptions, readPairs, type DatabaseArguments } from "./source-arguments.js";

/** The options of `gen infer`. */
export interface InferArguments extends DatabaseArguments {
  readonly table?: string;
  readonly write?: boolean;
}

const BLANK = { [DICTIONARY]: "name,type\n", [TABLES]: "name,type,descr,inherit\n" };

/** `gen infer`. */
export async function inferCommand(
  source: string,
  pairs: readonly string[],
  given: InferArguments,
): Promise<number> {
  const root = given.write ? findPlaypen(process.cwd()) : undefined;
  const options = { ...databaseOptions(given), ...readPairs(pairs) };
  const path = databaseNamed(CONNECTORS, options.db) ? source : findFile(source);
  if (options.db === undefined && isTableName(path) && !existsSync(path)) options.db = "pg";
  const name =
    given.table ??
    tableNameOf(databaseNamed(CONNECTORS, options.db) ? source.replace(/.*\./, "") : stemOf(source));
  const problem = nameProblem("table", name);
  if (problem !== undefined) throw new UsageError(`--table ${problem}`);

  const files =
    root === undefined
      ? new Map(Object.entries(BLANK).map(([file, text]) => [file, Buffer.from(text)]))
      : await readSources(root);
  // A process may already name the table that is to be added.
  const before = await generateSchema(files);
  if (before.diagnostics.errorCount > 0) return refuse(before.diagnostics);
  const [progress, signal] = [new Progress(), interruption()];
  const onProgress: OnProgress = (reading) => {
    if (signal.aborted) throw new PlaypenError("interrupted");
    progress.update(`reading ${source}`, reading);
  };
  const { fields, columns, rows, notes } = await withScratchRun(async (run) => {
    const open = opener(run, path, options, source);
    const inference = await infer(open, onProgress);
    if (inference.columns.length === 0) throw new PlaypenError(`${source}: it has no rows and no columns`);
    const proposed = proposeFields(inference.columns, before.fields);
    await checkReuse(open, inference.columns, proposed, onProgress);
    return { ...inference, fields: proposed };
  }).finally(() => progress.clear());

  const texts = addTable(files, before, name, stemOf(source), fields);
  const { diagnostics } = await generateSchema(
    new Map([...files, ...[...texts].map(([file, text]) => [file, Buffer.from(text)] as const)]),
  );
  if (diagnostics.errorCount > 0) return refuse(diagnostics);
  for (const line of [...notes, ...columns.flatMap((column) => column.note ?? [])]) note(`note: ${line}`);
  if (root === undefined) {
    // The rows are a result to paste, so their text goes out exactly as it is.
    process.stdout.write([...texts].map(([file, text]) => `${file}\n${text}`).join("\n"));
  } else {
    for (const [file, text] of texts)
      if (text !== Buffer.from(files.get(file) ?? "").toString())
        replaceFile(realpathSync(join(root, file)), text);
    const added = fields.filter((field) => "isNew" in field).length;
    summarize(
      `The table ${name} is in ${TABLES}, with ${count(added, "new field")} and ${fields.length - added} reused.`,
    );
  }
  const quoted = (text: string): string => (/^[\w./:-]+$/.test(text) ? text : JSON.stringify(text));
  const statement = [
    "in",
    quoted(source),
    "->",
    name,
    ...Object.entries(options).map(([key, value]) => `${key}=${quoted(value)}`),
  ];
  tell(`Read ${count(rows, "row")}. In a process: ${statement.join(" ")}`);
  return 0;
}

/** A file is looked for from the working folder, and then where a process would look. */
function findFile(source: string): string {
  const root = playpenAround(process.cwd());
  const folders = ["", ...(root === undefined ? [] : [join(root, "input"), root])];
  return source.includes("://")
    ? source
    : (folders.map((folder) => resolve(folder, source)).find((path) => existsSync(path)) ?? source);
}
