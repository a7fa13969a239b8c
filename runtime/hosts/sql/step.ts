import {
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBTimestampValue,
  type DuckDBPreparedStatement,
} from "@duckdb/node-api";
import { parseOptions } from "../../connect/options.js";
import type { Params } from "../../connect/params/params.js";
import type { RawRows } from "../../connect/values/raw-rows.js";
import { readRecords, type Records } from "../../connect/values/records.js";
import { resultBlocks } from "../../connectors/duckdb/results.js";
import { DuckError, Session } from "../../connectors/duckdb/session.js";
import { TableLoader } from "../../connectors/duckdb/table-loader.js";
import { createTable } from "../../connectors/duckdb/types.js";
import { epochDays, epochMicros } from "../../core/calendar.js";
import { grouped, PlaypenError } from "../../core/errors.js";
import { MOST_DIGITS } from "../../core/types/decimal.js";
import { isInt } from "../../core/types/int.js";
import type { Inbox } from "../../engine/flow/inbox.js";
import type { StepContext } from "../../engine/flow/step-context.js";
import { queueNamed, type SqlBinding, type SqlStep } from "../../engine/process.js";
import { queriedFields, usesFacts } from "../../engine/step-options.js";
import { DIVIDE, MACROS } from "./macros.js";
import { sqlOptions } from "./options.js";

type Binder = (statement: DuckDBPreparedStatement, position: number) => void;

/** Plans a `sql` statement. What it gives loads the queues into DuckDB, runs the query, and streams the result. */
export function planSql(context: StepContext<SqlStep>): () => AsyncGenerator<RawRows> {
  const { step, flow } = context;
  const binders = (): Binder[] => (step.bindings ?? []).map((binding) => binderOf(binding, flow.params));
  if (!usesFacts(step)) binders();
  const tables = (step.sides ?? []).map((side) => queueNamed(flow.process, side).table);
  return async function* () {
    const { threads, truncate } = parseOptions(sqlOptions, context.options);
    const { job, scratch } = flow.run;
    const session = await Session.openIn(flow.run, {
      threads,
      memory: job.memory,
      spillFolder: scratch.newPath("sql"),
    });
    try {
      if (step.query.includes(DIVIDE)) await session.run(MACROS);
      const loaders: TableLoader[] = [];
      for (const table of tables) {
        const fields = queriedFields(step, table);
        await session.run(createTable({ ...table, fields }));
        loaders.push(await TableLoader.open(session, table, fields));
      }
      await Promise.all(loaders.map((loader, at) => load(context, context.sides[at], loader)));
      yield* await context.timed(() => query(context, session, binders(), truncate));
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
  for await (const { batch } of context.read(inbox)) {
    context.record.rowsIn += batch.length;
    await context.timed(() => loader.write(batch));
  }
  await loader.close();
}

async function query(
  context: StepContext<SqlStep>,
  session: Session,
  binders: readonly Binder[],
  truncate: boolean,
): Promise<AsyncIterable<RawRows>> {
  const { table } = queueNamed(context.flow.process, context.step.outputs?.[0]);
  const result = await session.use(async (connection) => {
    const statement = await connection.prepare(context.step.query);
    for (const [at, bind] of binders.entries()) bind(statement, at + 1);
    return statement.stream();
  });
  const headers = result.columnNames();
  const columns = new Map(headers.map((header, column) => [header.toLowerCase(), { column }]));
  const records: Records = {
    headers,
    placements: table.fields.map(({ name }) => columns.get(name.toLowerCase())),
    blocks: resultBlocks(session, result),
    describe: (place) => `row ${grouped(place)} of the result`,
  };
  return readRecords(records, table, { truncate });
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
  if (type === "decimal") {
    const { units, places } = params.decimal(template);
    const digits = Math.max(places, String(units).replace("-", "").length);
    if (digits > MOST_DIGITS)
      throw new PlaypenError(`${template} has more than the limit of ${MOST_DIGITS} digits`);
    return (statement, at) =>
      statement.bindDecimal(at, new DuckDBDecimalValue(BigInt(units), digits, places));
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
