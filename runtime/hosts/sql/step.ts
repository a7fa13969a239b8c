import { DuckDBDateValue, DuckDBTimestampValue, type DuckDBPreparedStatement } from "@duckdb/node-api";
import { grouped, PlaypenError } from "../../connect/errors.js";
import { STRICT_REPORT } from "../../connect/format.js";
import type { Params } from "../../connect/params/params.js";
import { readRecords, type Records } from "../../connect/values/records.js";
import { TableLoader } from "../../connectors/duckdb/load.js";
import { resultBlocks } from "../../connectors/duckdb/results.js";
import { DuckError, Session } from "../../connectors/duckdb/session.js";
import { createTable } from "../../connectors/duckdb/types.js";
import { epochDays, epochMicros } from "../../core/calendar.js";
import { isInt } from "../../core/check.js";
import type { StepContext } from "../../engine/flow/context.js";
import type { Inbox } from "../../engine/flow/inbox.js";
import type { Outlet } from "../../engine/flow/outlet.js";
import type { SqlBinding, SqlStep } from "../../engine/process.js";
import { expandOptions, parseOptions, usesFacts } from "../../engine/step-options.js";
import type { Work } from "../../engine/steps/plan.js";
import { sqlOptions } from "./options.js";

type Binder = (statement: DuckDBPreparedStatement, position: number) => void;

/** Plans a `sql` statement: load its queues into DuckDB, run the query, and stream the result on. */
export function planSql(context: StepContext<SqlStep>): Work {
  const { step, flow, ports } = context;
  const binders = (): Binder[] => (step.bindings ?? []).map((binding) => binderOf(binding, flow.params));
  if (!usesFacts(step)) binders();
  const tables = (step.sides ?? []).map((side) => flow.tableOf(side));
  return async () => {
    const { threads, truncate } = parseOptions(sqlOptions, expandOptions(context));
    const { job, scratch } = flow.run;
    const session = await Session.openIn(flow.run, {
      threads,
      memory: job.memory,
      spillFolder: scratch.newPath("sql"),
    });
    try {
      const loaders: TableLoader[] = [];
      for (const table of tables) {
        // A table needs a column, even for a query that only counts its rows.
        const used = table.fields.filter(({ name }) => step.fields?.includes(name) ?? true);
        const fields = used.length > 0 ? used : table.fields.slice(0, 1);
        await session.run(createTable({ ...table, fields }));
        loaders.push(await TableLoader.open(session, table, fields));
      }
      await Promise.all(loaders.map((loader, at) => load(context, ports.sides[at], loader)));
      await query(context, session, binders(), truncate);
    } catch (error) {
      if (!(error instanceof DuckError)) throw error;
      const isMemory = error.kind === "Out of Memory" && !error.message.includes("temp");
      throw new PlaypenError(
        isMemory
          ? `the query needs more than ${job.memory}; raise system.memory in the job options`
          : error.message,
      );
    }
    await session.close();
  };
}

async function load(context: StepContext, inbox: Inbox | undefined, loader: TableLoader): Promise<void> {
  for await (const { rows } of context.read(inbox)) {
    context.record.rowsIn += rows.length;
    await loader.write(rows);
  }
  await loader.close();
}

async function query(
  context: StepContext<SqlStep>,
  session: Session,
  binders: readonly Binder[],
  truncate: boolean,
): Promise<void> {
  const outlet = context.outlets[0] as Outlet;
  const keep = context.filter();
  const result = await session.use(async (connection) => {
    const statement = await connection.prepare(context.step.query);
    for (const [at, bind] of binders.entries()) bind(statement, at + 1);
    return statement.stream();
  });
  const headers = result.columnNames();
  const columns = new Map(headers.map((header, column) => [header.toLowerCase(), { column }]));
  const records: Records = {
    headers,
    placements: outlet.table.fields.map(({ name }) => columns.get(name.toLowerCase())),
    blocks: resultBlocks(session, result),
    describe: (place) => `row ${grouped(place)} of the result`,
  };
  for await (const { rows } of readRecords(records, outlet.table, { truncate }, STRICT_REPORT)) {
    for (const row of rows) {
      if (keep === undefined || keep(row)) outlet.push(row);
      else context.record.filtered++;
      if (context.isCongested) await context.drain();
    }
  }
}

/** Reads a parameter as the type that its place needs, and gives the function that binds it. */
function binderOf({ template, type }: SqlBinding, params: Params): Binder {
  if (type === "date") {
    const date = new DuckDBDateValue(epochDays(params.date(template)));
    return (statement, at) => statement.bindDate(at, date);
  }
  if (type === "datetime") {
    const time = new DuckDBTimestampValue(epochMicros(params.datetime(template)));
    return (statement, at) => statement.bindTimestamp(at, time);
  }
  const value = params[type](template);
  return (statement, at) => {
    if (typeof value === "string") statement.bindVarchar(at, value);
    else if (typeof value === "boolean") statement.bindBoolean(at, value);
    // As with a literal, a whole number has the smallest type that holds it.
    else if (Number(value) === (Number(value) | 0)) statement.bindInteger(at, Number(value));
    else if (isInt(value) || Number.isSafeInteger(value)) statement.bindBigInt(at, BigInt(value));
    else statement.bindDouble(at, Number(value));
  };
}
