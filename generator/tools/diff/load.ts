// Brings both sides into DuckDB, as `a` and `b`, and joins them.
import { availableParallelism } from "node:os";
import {
  sqlText,
  typeName,
  type Field,
  type QueueSpec,
  type Step,
  type Typed,
} from "../../../runtime/entries/basics.js";
import type { Batch, Column, FileQuery, Run, Source } from "../../../runtime/entries/data.js";
import { createTable, DuckError, duckTypeOf, Session, TableLoader } from "../../../runtime/entries/duckdb.js";
import { typeAlone } from "../infer/infer.js";
import type { OnProgress } from "../infer/probe.js";
import { perform } from "../scratch-run.js";
import type { Alignment, Shared } from "./align.js";
import { isNumeric } from "./common-types.js";
import { differencesSql, uniquenessSql } from "./sql.js";

/** One side, ready to be read. */
interface Input {
  readonly name: "a" | "b";
  readonly queue: QueueSpec;
  readonly source: Source;
  /** If DuckDB can read it by itself. */
  readonly query: FileQuery | undefined;
  /** For each shared column, the key's first, its position among the queue's fields. */
  readonly kept: readonly number[];
}

/** How long work is followed, and stopped. */
export interface Oversight {
  readonly onProgress: OnProgress;
  readonly signal: AbortSignal;
}

/** Lends `use` a session that has both sides and their differences. Throws if a key repeats. */
export async function withJoined<Result>(
  run: Run,
  alignment: Alignment,
  { onProgress, signal }: Oversight,
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const attempt = async (isCareful: boolean): Promise<Result> => {
    const inputs = [await inputOf(alignment, 0, isCareful), await inputOf(alignment, 1, isCareful)];
    const session = await Session.openIn(run, {
      memory: run.job.memory,
      threads: availableParallelism(),
      spillFolder: run.newPath("diff"),
      allowedFolders: inputs.flatMap(({ query }) => query?.folders ?? []),
    });
    const stop = (): void => void session.close();
    signal.addEventListener("abort", stop);
    try {
      signal.throwIfAborted();
      // As its memory fills, DuckDB would compress the rows, which takes longer than the join.
      await session.run("set preserve_insertion_order = false; set checkpoint_threshold = '100TB'");
      await load(
        run,
        session,
        inputs.filter(({ query }) => query === undefined),
        onProgress,
      );
      const isJoined = await join(session, alignment, inputs, isCareful);
      // Without this, even a sorted result is streamed out of order.
      await session.run("set preserve_insertion_order = true");
      if (isJoined) return await use(session);
    } finally {
      signal.removeEventListener("abort", stop);
      await session.close();
      for (const { source } of inputs) source.confirm?.();
    }
    // DuckDB is quick to see that a key may repeat or a value is bad, but only a run's own checks can say where.
    return attempt(true);
  };
  return attempt(false);
}

async function inputOf({ sides, key, values }: Alignment, which: 0 | 1, isCareful: boolean): Promise<Input> {
  const [side, shared] = [sides[which], [...key, ...values]];
  const own = new Map(shared.map((each) => [each.at[which], each]));
  // The other columns are read too, since one column's form can settle another's.
  const fields = side.columns.map(({ column, format, isGuessed, ...typed }, at): Field => {
    const wanted = own.get(at);
    const target = wanted === undefined || castOf(typed, wanted, isCareful) !== undefined ? typed : wanted;
    return {
      name: column,
      ...typeAlone(target),
      isGuessed,
      key: isCareful && key.includes(wanted as Shared),
      ...(format && target.type !== "char" && { format }),
    };
  });
  const table = { name: side.name, fields };
  const source = await side.open(table);
  return {
    name: which === 0 ? "a" : "b",
    queue: {
      name: which === 1 && side.name === sides[0].name ? `the second ${side.name}` : side.name,
      table,
    },
    source,
    query: isCareful ? undefined : await source.query?.(),
    kept: shared.map(({ at }) => at[which]),
  };
}

/** Fills the table `a_rows` or `b_rows` from each input. */
async function load(
  run: Run,
  session: Session,
  inputs: readonly Input[],
  onProgress: OnProgress,
): Promise<void> {
  const steps: Step[] = [];
  let rows = 0;
  for (const { name, queue, source, kept } of inputs) {
    const fields = kept.map((at): Field => ({
      ...typeAlone(queue.table.fields[at] as Field),
      name: `f${at}`,
    }));
    const stored = { name: `${name}_rows`, fields };
    await session.run(createTable(stored));
    const loader = await TableLoader.open(session, stored, fields);
    const write = (batch: Batch): Promise<void> => {
      rows += batch.length;
      return loader.write({ ...batch, columns: kept.map((at) => batch.columns[at] as Column) });
    };
    const sink = { name: queue.table.name, stage: async () => ({ write, close: () => loader.close() }) };
    steps.push(
      { kind: "in", name: `read ${name}`, path: "", source, outputs: [queue.name] },
      { kind: "out", name: `write ${name}`, path: "", sink, input: [queue.name] },
    );
  }
  const process = { name: "diff", queues: inputs.map(({ queue }) => queue), steps };
  await perform(run, process, () => onProgress({ rows }));
}

/** Makes the views `a` and `b`, with the shared columns as `c0`, `c1` and so on, and then `d`. Says no if there is any doubt. */
async function join(
  session: Session,
  alignment: Alignment,
  inputs: readonly Input[],
  isChecked: boolean,
): Promise<boolean> {
  const shared = [...alignment.key, ...alignment.values];
  const holds = async (sql: string): Promise<boolean> =>
    isChecked ||
    alignment.key.length === 0 ||
    (await session.use((connection) => connection.runAndReadAll(sql))).getRows()[0]?.[0] === true;
  try {
    for (const { name, queue, query, kept } of inputs) {
      const { fields } = queue.table;
      const from = query
        ? `(${query.sql}) rows(${fields.map((_, at) => `f${at}`).join(", ")})`
        : `${name}_rows`;
      const which = name === "a" ? 0 : 1;
      const { na } = alignment.sides[which].open.options;
      const columns = shared.map((wanted, index) => {
        const at = kept[index] as number;
        // A reader keeps such text as it is. So must a key, which the reader checks.
        if (na !== undefined && wanted.type === "char" && index >= alignment.key.length)
          return `if(f${at} in (${na.map(sqlText).join(", ")}), null, f${at}) as c${index}`;
        const cast = castOf(fields[at] as Field, wanted, isChecked) ?? "";
        const factor = wanted.factors ? ` * ${wanted.factors[which]}` : "";
        return `f${at}${cast}${factor} as c${index}`;
      });
      await session.run(`create view ${name} as select ${columns.join(", ")} from ${from}`);
    }
    const { before, after } = uniquenessSql(alignment);
    if (!(await holds(before))) return false;
    await session.run(differencesSql(alignment));
    return await holds(after);
  } catch (error) {
    if (!isChecked && error instanceof DuckError && error.kind !== "Out of Memory") return false;
    throw error;
  }
}

/** The cast from one type of number to the shared one, if DuckDB is to make it. A reader is slower, but names the place of a value that does not fit. */
function castOf(own: Typed, shared: Typed, isCareful: boolean): string | undefined {
  if (!isNumeric(own) || !isNumeric(shared) || typeName(own) === typeName(shared)) return undefined;
  const type = duckTypeOf(shared).toString();
  // Only as text is a num its shortest digits, and a decimal the nearest num. A reader would refuse a num of more than 15.
  if (own.type === "num" || (own.type === "decimal" && shared.type === "num")) return `::varchar::${type}`;
  return isCareful ? undefined : `::${type}`;
}
