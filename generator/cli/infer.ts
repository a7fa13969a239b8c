import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { count, PlaypenError } from "../../runtime/errors.js";
import { openSource } from "../../runtime/stores/connect.js";
import { isDatabase, isS3 } from "../../runtime/stores/dialects.js";
import { nameProblem } from "../emit/names.js";
import { DICTIONARY, generate, TABLES, type Generation, type Sources } from "../generate.js";
import { infer } from "../infer/infer.js";
import type { OnProgress, OpenSource } from "../infer/probe.js";
import { checkReuse, proposeFields, tableNameOf, type Proposal } from "../infer/propose.js";
import { withRows } from "../infer/rows.js";
import { endpointOf, stemOf, withLoneRun } from "../infer/workspace.js";
import { findPlaypen, playpenAround, readSources } from "../playpen/find.js";
import { replaceFile } from "../playpen/replace-file.js";
import { isTableName } from "../process/endpoint.js";
import { TABLES_SHEET } from "../schema/blocks.js";
import { DICTIONARY_SHEET } from "../schema/dictionary.js";
import { interruption } from "./interrupt.js";
import { note, printDiagnostics, summarize, tell, UsageError } from "./print.js";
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
  const path = isDatabase(options.db) ? source : findFile(source);
  if (options.db === undefined && isTableName(path) && !existsSync(path)) options.db = "pg";
  const name =
    given.table ?? tableNameOf(isDatabase(options.db) ? source.replace(/.*\./, "") : stemOf(source));
  const problem = nameProblem("table", name);
  if (problem !== undefined) throw new UsageError(`--table ${problem}`);

  const files =
    root === undefined
      ? new Map(Object.entries(BLANK).map(([file, text]) => [file, Buffer.from(text)]))
      : readSources(root);
  const before = await checkedSchema(files);
  if (before === undefined) return 1;
  const [progress, signal] = [new Progress(), interruption()];
  const onProgress: OnProgress = (reading) => {
    if (signal.aborted) throw new PlaypenError("interrupted");
    progress.update(`reading ${source}`, reading);
  };
  const { fields, rows, notes } = await withLoneRun(async (run) => {
    const open: OpenSource = (table) => openSource(endpointOf(run, path, options, table, source));
    const inference = await infer(open, onProgress);
    const proposed = proposeFields(inference.columns, before.fields);
    await checkReuse(open, inference.columns, proposed, onProgress);
    return { ...inference, fields: proposed };
  }).finally(() => progress.clear());

  const texts = addTable(files, before, name, stemOf(source), fields);
  if (
    (await checkedSchema(new Map([...texts].map(([file, text]) => [file, Buffer.from(text)])))) === undefined
  )
    return 1;
  for (const line of notes) note(`note: ${line}`);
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
  return isS3(source)
    ? source
    : (folders.map((folder) => resolve(folder, source)).find((path) => existsSync(path)) ?? source);
}

/** Reads the two schema files alone, since a process may already name the table that is to be added. */
async function checkedSchema(files: Sources): Promise<Generation | undefined> {
  const generation = await generate(
    new Map([...files].filter(([path]) => path === DICTIONARY || path === TABLES)),
  );
  if (generation.diagnostics.errorCount === 0) return generation;
  printDiagnostics(generation.diagnostics);
  note("Nothing was written.");
  return undefined;
}

/** The text of both schema files, with the table and its new fields added. */
function addTable(
  files: Sources,
  { tables }: Generation,
  name: string,
  origin: string,
  fields: readonly Proposal[],
): Map<string, string> {
  const [dictionary = "", listing = ""] = [DICTIONARY, TABLES].map((file) =>
    Buffer.from(files.get(file) ?? "").toString(),
  );
  const existing = tables.find((table) => table.name.toLowerCase() === name.toLowerCase());
  if (
    existing !== undefined &&
    existing.fields.map((field) => field.name).join() !== fields.map((field) => field.name).join()
  ) {
    throw new PlaypenError(
      `${TABLES} already has a table ${existing.name}, with other fields; give this one another name with --table`,
    );
  }
  const newFields = fields
    .filter((field) => "isNew" in field)
    .map(({ name: field, type, descr, column, format }) => ({ name: field, type, descr, column, format }));
  const block = [
    ...(tables.length > 0 ? [{}] : []),
    { name, descr: `Inferred from ${origin}` },
    ...fields.map((field) => ({ name: field.name })),
  ];
  return new Map([
    [DICTIONARY, withRows(dictionary, DICTIONARY_SHEET, newFields)],
    [TABLES, withRows(listing, TABLES_SHEET, existing ? [] : block)],
  ]);
}
