import { existsSync } from "node:fs";
import { CONNECTORS } from "../../runtime/builtins.js";
import { openDatabase } from "../../runtime/connect/database/open.js";
import { databaseNamed } from "../../runtime/connect/lookup.js";
import { count, PlaypenError } from "../../runtime/core/errors.js";
import type { Reading } from "../../runtime/engine/run/gauges.js";
import type { Run } from "../../runtime/engine/run/run.js";
import type { Destination } from "../tools/load/destination.js";
import { findFiles, moveInto, type FileChoice, type LoadFile } from "../tools/load/files.js";
import { readJobFile } from "../tools/load/job.js";
import { Loader, type LoadPolicy } from "../tools/load/loader.js";
import { withScratchRun } from "../tools/scratch-run.js";
import { interruption } from "./interrupt.js";
import { note, say, summarize, UsageError } from "./print.js";
import { Progress } from "./progress.js";
import { databaseOptions, readPairs, type DatabaseArguments } from "./source-arguments.js";

/** The options of `gen load`. */
export interface LoadArguments extends DatabaseArguments, FileChoice, LoadPolicy {
  readonly schema?: string;
  readonly moveTo?: string;
}

/** `gen load`. */
export async function loadCommand(words: readonly string[], given: LoadArguments): Promise<number> {
  const isPair = (word: string): boolean => /^\w+=/.test(word) && !existsSync(word);
  const [paths, options] = [words.filter((word) => !isPair(word)), readPairs(words.filter(isPair))];
  const job = paths.length === 1 ? readJobFile(paths.join()) : undefined;
  const flag = Object.keys(given).find((key) => !["mode", "moveTo", "onChange", "widenToText"].includes(key));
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
    const lines = await loadAll(
      run,
      destination,
      files,
      { ...given, mode: given.mode ?? (given.onChange ? "append" : job && "replace") },
      given.moveTo,
    );
    const width = Math.max(...files.map(({ shown }) => shown.length));
    for (const [at, { text, hasFailed }] of lines.entries())
      (hasFailed ? say : summarize)(`${files[at]?.shown.padEnd(width)}  ${run.secrets.conceal(text)}`);
    const failed = lines.filter(({ hasFailed }) => hasFailed).length;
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
): Promise<Array<{ text: string; hasFailed: boolean }>> {
  const [progress, signal] = [new Progress(), interruption()];
  const loader = await Loader.open(run, destination, policy);
  const lines = [];
  for (const [at, file] of files.entries()) {
    const onProgress = (doing: string, reading: Reading): void => {
      if (signal.aborted) throw new PlaypenError("interrupted");
      progress.update(`[${at + 1}/${files.length}] ${doing} ${file.shown}`, reading);
    };
    let text = "";
    try {
      onProgress("reading", { rows: 0 });
      const { table, rows, notes } = await loader.load(file, onProgress);
      text = [
        `${table}: ${rows === undefined ? "skipped, since the table already holds this file" : count(rows, "row")}`,
        ...notes,
      ].join("; ");
      if (moveTo !== undefined) text += `; moved to ${moveInto(moveTo, file.path)}`;
      lines.push({ text, hasFailed: false });
    } catch (error) {
      if (!(error instanceof PlaypenError)) throw error;
      lines.push({
        text: text === "" ? `failed: ${error.message}` : `${text}; but ${error.message}`,
        hasFailed: true,
      });
    }
  }
  progress.clear();
  return lines;
}
