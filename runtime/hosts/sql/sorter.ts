import { availableParallelism } from "node:os";
import { readRecords } from "../../connect/values/records.js";
import { resultBlocks } from "../../connectors/duckdb/results.js";
import { DuckError, Session } from "../../connectors/duckdb/session.js";
import type { Batch } from "../../batch/batch.js";
import { TableLoader } from "../../connectors/duckdb/table-loader.js";
import { createTable } from "../../connectors/duckdb/types.js";
import { PlaypenError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import type { Sorter } from "../../engine/hosts.js";
import { DEFAULT_JOB } from "../../engine/run/job.js";
import type { Run } from "../../engine/run/run.js";

/** Enough for a table of ordinary width. A sort that is given more takes more, and is hardly quicker. */
const [USUAL_MEMORY, USUAL_FIELDS] = ["256MiB", 40];

/** Starts a sort in DuckDB, which spills to disk. Rows with equal keys keep their order. */
export async function openSorter(run: Run, given: TableShape, by: readonly string[]): Promise<Sorter> {
  const table = {
    name: "rows",
    fields: given.fields.map(({ type, precision, scale }, at) => ({
      name: `c${at}`,
      type,
      precision,
      scale,
    })),
  };
  const memory =
    run.job.memory === DEFAULT_JOB.memory && table.fields.length <= USUAL_FIELDS
      ? USUAL_MEMORY
      : run.job.memory;
  const plainly = (error: unknown): never => {
    if (!(error instanceof DuckError)) throw error;
    const isMemory = error.kind === "Out of Memory" && !error.message.includes("temp");
    throw new PlaypenError(
      isMemory
        ? `sorting ${given.name} needs more than ${memory}; raise system.memory in the job options`
        : error.message,
    );
  };
  const session = await Session.openIn(run, {
    threads: Math.min(availableParallelism(), 2),
    memory,
    spillFolder: run.newPath("sort"),
  });
  await session.run(createTable(table));
  const loader = await TableLoader.open(session, table, table.fields);
  // DuckDB gives a key back from its sorted form, in which -0 is 0, unless it is sorted by an expression.
  const keys = by
    .map((name) => given.fields.findIndex((field) => field.name === name))
    .map((at) => `c${at}${given.fields[at]?.type === "num" ? " + 0" : ""}`);
  return {
    write: (batch) => loader.write(batch).catch(plainly),
    async *sorted(): AsyncGenerator<Batch> {
      try {
        await loader.close();
        const result = await session.use((connection) =>
          connection.stream(`from rows order by ${keys.join(", ")}, rowid`),
        );
        const records = {
          headers: [],
          placements: table.fields.map((_, column) => ({ column })),
          blocks: resultBlocks(session, result),
          describe: () => given.name,
        };
        for await (const rows of readRecords(records, table, { truncate: false }))
          yield { ...rows.decode().batch, places: undefined };
      } catch (error) {
        plainly(error);
      }
      await session.close();
    },
  };
}
