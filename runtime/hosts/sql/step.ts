import { createReadStream } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import {
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBTimestampValue,
  type DuckDBPreparedStatement,
} from "@duckdb/node-api";
import { MOST_DIGITS } from "../../batch/types/decimal.js";
import { parseOptions } from "../../connect/options.js";
import type { Params } from "../../connect/params/params.js";
import { sqlText } from "../../connect/sql/quote.js";
import type { RawRows } from "../../connect/values/raw-rows.js";
import { readRecords, type Records } from "../../connect/values/records.js";
import { resultBlocks } from "../../connectors/duckdb/results.js";
import { plainly, Session } from "../../connectors/duckdb/session.js";
import { TableLoader } from "../../connectors/duckdb/table-loader.js";
import { createTable } from "../../connectors/duckdb/types.js";
import { epochDays, epochMicros } from "../../core/calendar.js";
import { grouped, PlaypenError } from "../../core/errors.js";
import { isInt } from "../../core/types.js";
import type { Inbox } from "../../engine/flow/inbox.js";
import type { StepContext } from "../../engine/flow/step-context.js";
import { queueNamed, type SqlBinding, type SqlStep } from "../../engine/process.js";
import type { CheckRecord } from "../../engine/run/record.js";
import { queriedFields, usesFacts } from "../../engine/step-options.js";
import { DIVIDE, MACROS } from "./macros.js";
import { checkOptions, sqlOptions } from "./options.js";

const [SAMPLE_LINES, SAMPLE_WIDTH, SAMPLE_BYTES] = [5, 200, 64 * 1024];

/** With no key, a bad row of a result is known by so many of its columns. */
const FIRST_COLUMNS = 3;

type Binder = (statement: DuckDBPreparedStatement, position: number) => void;

/** Plans a `sql` statement. What it gives loads the queues into DuckDB, runs the query, and streams the result. */
export function planSql(context: StepContext<SqlStep>): () => AsyncGenerator<RawRows> {
  const { step, flow } = context;
  const binders = (): Binder[] => (step.bindings ?? []).map((binding) => binderOf(binding, flow.params));
  if (!usesFacts(step)) binders();
  const tables = (step.sides ?? []).map((side) => queueNamed(flow.process, side).table);
  const check: CheckRecord | undefined = step.isCheck
    ? {
        name: step.name,
        severity: parseOptions(checkOptions, {
          severity: flow.params.expand(step.options?.severity ?? "error").text,
        }).severity,
        status: "not run",
        rows: 0,
      }
    : undefined;
  if (check !== undefined) (flow.run.state.checks ??= []).push(check);
  return async function* () {
    const { threads, truncate } = parseOptions(sqlOptions, context.options);
    const { job, scratch } = flow.run;
    const failures = scratch.newPath("failures");
    const session = await Session.openIn(flow.run, {
      threads,
      memory: job.memory,
      spillFolder: scratch.newPath("sql"),
      allowedFiles: [failures],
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
      if (check === undefined) yield* await context.timed(() => query(context, session, binders(), truncate));
      else await context.timed(() => runCheck(context, session, binders(), check, failures));
    } catch (error) {
      throw plainly(error, "the query", job.memory);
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
  const placements = table.fields.map(({ name }) => columns.get(name.toLowerCase()));
  const key = placements.flatMap((placement, at) => (table.fields[at]?.key ? (placement?.column ?? []) : []));
  const records: Records = {
    headers,
    placements,
    identifying: key.length > 0 ? key : [...headers.keys()].slice(0, FIRST_COLUMNS),
    blocks: resultBlocks(session, result),
    describe: (place) => `row ${grouped(place)} of the result`,
  };
  return readRecords(records, table, { truncate });
}

/** Keeps the rows of a check's query, and notes what has come of it. The run judges all checks together. */
async function runCheck(
  { step, flow: { run } }: StepContext<SqlStep>,
  session: Session,
  binders: readonly Binder[],
  check: CheckRecord,
  path: string,
): Promise<void> {
  const rows = await session.use(async (connection) => {
    const statement = await connection.prepare(
      `copy (${step.query}\n) to ${sqlText(path)} (format csv, header, use_tmp_file false)`,
    );
    for (const [at, bind] of binders.entries()) bind(statement, at + 1);
    return Number((await statement.runAndReadAll()).getRows()[0]?.[0]);
  });
  Object.assign(check, { rows, status: rows === 0 ? "passed" : "failed" });
  if (rows === 0) return;
  check.file = `${step.name}.failures.csv`;
  const lines: string[] = [];
  for await (const line of createInterface(createReadStream(path, { end: SAMPLE_BYTES })))
    if (lines.length <= SAMPLE_LINES) lines.push(run.secrets.conceal(line).slice(0, SAMPLE_WIDTH));
  check.sample = lines.join("\n") + (rows > SAMPLE_LINES ? "\n…" : "");
  await rename(path, join(run.recordFolder, check.file));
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
