import { availableParallelism } from "node:os";
import { queryBatches } from "../../connectors/duckdb/results.js";
import { plainly, Session } from "../../connectors/duckdb/session.js";
import type { Batch } from "../../batch/batch.js";
import { TableLoader } from "../../connectors/duckdb/table-loader.js";
import { createTable } from "../../connectors/duckdb/types.js";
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
  const fail = (error: unknown): never => {
    throw plainly(error, `sorting ${given.name}`, memory);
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
    write: (batch) => loader.write(batch).catch(fail),
    async *sorted(): AsyncGenerator<Batch> {
      try {
        await loader.close();
        yield* queryBatches(session, `from rows order by ${keys.join(", ")}, rowid`, table.fields);
      } catch (error) {
        fail(error);
      }
      await session.close();
    },
  };
}
