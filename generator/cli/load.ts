import { existsSync } from "node:fs";
import { count, PlaypenError, type Reading } from "../../runtime/entries/basics.js";
import { CONNECTORS, databaseNamed } from "../../runtime/entries/connectors.js";
import { openDatabase, type Run } from "../../runtime/entries/data.js";
import { UsageError } from "../api/usage-error.js";
import type { Destination } from "../tools/load/destination.js";
import { findFiles, moveInto, type FileChoice, type LoadFile } from "../tools/load/files.js";
import { readJobFile } from "../tools/load/job.js";
import { Loader, type Loaded, type LoadPolicy } from "../tools/load/loader.js";
import { withScratchRun } from "../tools/scratch-run.js";
import { interruption } from "./interrupt.js";
import { note, printJson, say, summarize } from "./print.js";
import { Progress } from "./progress.js";
import { databaseOptions, readPairs, type DatabaseArguments } from "./source-arguments.js";

/** The options of `gen load`. */
export interface LoadArguments extends DatabaseArguments, FileChoice, LoadPolicy {
  readonly schema?: string;
  readonly moveTo?: string;
  readonly json?: boolean;
}

/** What has become of one file. It may have been loaded, and then have failed to move. */
interface Result extends Partial<Loaded> {
  readonly file: string;
  movedTo?: string;
  error?: string;
}

/** `gen load`. */
export async function loadCommand(words: readonly string[], given: LoadArguments): Promise<number> {
  const isPair = (word: string): boolean => /^\w+=/.test(word) && !existsSync(word);
  const [paths, options] = [words.filter((word) => !isPair(word)), readPairs(words.filter(isPair))];
  const job = paths.length === 1 ? readJobFile(paths.join()) : undefined;
  const flag = Object.keys(given).find(
    (key) => !["mode", "moveTo", "onChange", "widenToText", "json"].includes(key),
  );
  if (job !== undefined && flag !== undefined)
    throw new UsageError(`--${flag} does not go with a job file, which says it all itself`);
  const target = databaseOptions({
    ...((given.db?.toLowerCase() ?? (given.connection ? "pg" : "duckdb")) === "duckdb" && {
      file: "tables.duckdb",
    }),
    ...given,
  });
  if (!databaseNamed(CONNECTORS, target.db)) throw new UsageError("--db is pg, mssql or duckdb");
  if (target.db?.toLowerCase() === "duckdb" ? given.connection : given.file)
    throw new UsageError("--file goes with DuckDB, and --connection with pg or mssql");
  const files = job ? [job.file] : findFiles(paths, given, options, (line) => note(`note: ${line}`));

  return withScratchRun(async (run) => {
    const destination: Destination = job
      ? await job.connect(run)
      : {
          kind: target.db?.toLowerCase() ?? "",
          schema: given.schema,
          database: await openDatabase({ options: target, run }, { table: "" }),
        };
    const results = await loadAll(
      run,
      destination,
      files,
      { ...given, mode: given.mode ?? (given.onChange ? "append" : job && "replace") },
      given.moveTo,
    );
    const width = Math.max(...files.map(({ shown }) => shown.length));
    const failed = results.filter(({ error }) => error !== undefined).length;
    if (given.json) printJson({ status: failed > 0 ? "failed" : "succeeded", files: results });
    else
      for (const result of results)
        (result.error ? say : summarize)(`${result.file.padEnd(width)}  ${describe(result)}`);
    if (failed > 0) note(`error: ${failed} of ${count(files.length, "file")} failed`);
    return failed > 0 ? 1 : 0;
  });
}

async function loadAll(
  run: Run,
  destination: Destination,
  files: readonly LoadFile[],
  policy: LoadPolicy,
  moveTo: string | undefined,
): Promise<Result[]> {
  const [progress, signal] = [new Progress(), interruption()];
  const loader = await Loader.open(run, destination, policy);
  const results: Result[] = [];
  for (const [at, file] of files.entries()) {
    const onProgress = (doing: string, reading: Reading): void => {
      if (signal.aborted) throw new PlaypenError("interrupted");
      progress.update(`[${at + 1}/${files.length}] ${doing} ${file.shown}`, reading);
    };
    let result: Result = { file: file.shown };
    try {
      onProgress("reading", { rows: 0 });
      const { notes, ...loaded } = await loader.load(file, onProgress);
      result = { ...result, ...loaded, notes: notes.map((text) => run.secrets.conceal(text)) };
      if (moveTo !== undefined) result.movedTo = moveInto(moveTo, file.path);
    } catch (error) {
      if (!(error instanceof PlaypenError)) throw error;
      result.error = run.describe(error);
    }
    results.push(result);
  }
  progress.clear();
  return results;
}

function describe({ table, rows, notes = [], movedTo, error }: Result): string {
  if (table === undefined) return `failed: ${error}`;
  const loaded = rows === undefined ? "skipped, since the table already holds this file" : count(rows, "row");
  return [`${table}: ${loaded}`, ...notes, movedTo && `moved to ${movedTo}`, error && `but ${error}`]
    .filter(Boolean)
    .join("; ");
}
