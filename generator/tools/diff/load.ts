import {
  PlaypenError,
  typeName,
  type Field,
  type QueueSpec,
  type Step,
  type Typed,
} from "../../../runtime/entries/basics.js";
import type { Batch, Column, Run } from "../../../runtime/entries/data.js";
import { createTable, TableLoader, type Session } from "../../../runtime/entries/duckdb.js";
import { typeAlone } from "../infer/infer.js";
import type { OnProgress } from "../infer/probe.js";
import { perform } from "../scratch-run.js";
import type { Alignment, Shared } from "./align.js";

/** The key does not tell a side's rows apart. */
export class RepeatedKeyError extends PlaypenError {}

/** Fills the tables `a` and `b` with the shared columns, the key's first, as `c0`, `c1` and so on. Throws if a key repeats. */
export async function loadSides(
  run: Run,
  session: Session,
  alignment: Alignment,
  onProgress: OnProgress,
): Promise<void> {
  await load(run, session, alignment, false, onProgress);
  if (alignment.key.length === 0) return;
  const hash = `hash(${alignment.key.map((_, at) => `c${at}`).join(", ")})`;
  const repeats = (table: string): string => `(select count(*) > count(distinct ${hash}) from ${table})`;
  const answer = await session.use((connection) =>
    connection.runAndReadAll(`select ${repeats("a")} or ${repeats("b")}`),
  );
  if (answer.getRows()[0]?.[0] === false) return;
  // DuckDB is quicker to see that a key may repeat, but only a run's own check can say on which lines.
  await session.run("drop table a; drop table b");
  await load(run, session, alignment, true, onProgress).catch((cause: unknown) => {
    throw cause instanceof PlaypenError ? new RepeatedKeyError(cause.message, { cause }) : cause;
  });
}

async function load(
  run: Run,
  session: Session,
  { sides, key, values }: Alignment,
  checksKey: boolean,
  onProgress: OnProgress,
): Promise<void> {
  const [shared, queues, steps] = [[...key, ...values], [] as QueueSpec[], [] as Step[]];
  let rows = 0;
  for (const [which, side] of sides.entries()) {
    const [name, own] = [which === 0 ? "a" : "b", new Map(shared.map((each) => [each.at[which], each]))];
    // The other columns are read too, since one column's form can settle another's.
    const fields = side.columns.map(({ column, format, ...typed }, at): Field => {
      const wanted = own.get(at);
      const target = wanted === undefined || isConverted(typed, wanted) ? typed : wanted;
      return {
        name: column,
        ...typeAlone(target),
        key: checksKey && key.includes(wanted as Shared),
        ...(format && target.type !== "char" && { format }),
      };
    });
    const table = { name: side.name, fields };
    const stored = {
      name,
      fields: shared.map((each, at) => ({
        ...typeAlone(fields[each.at[which] as number] as Field),
        name: `c${at}`,
      })),
    };
    await session.run(createTable(stored));
    const loader = await TableLoader.open(session, stored, stored.fields);
    const write = (batch: Batch): Promise<void> => {
      rows += batch.length;
      return loader.write({
        ...batch,
        columns: shared.map(({ at }) => batch.columns[at[which] as number] as Column),
      });
    };
    const sink = { name: side.name, stage: async () => ({ write, close: () => loader.close() }) };
    const queue = queues[0]?.name === side.name ? `the second ${side.name}` : side.name;
    queues.push({ name: queue, table });
    steps.push(
      { kind: "in", name: `read ${name}`, path: "", source: await side.open(table), outputs: [queue] },
      { kind: "out", name: `write ${name}`, path: "", sink, input: [queue] },
    );
  }
  await perform(run, { name: "diff", queues, steps }, () => onProgress({ rows }));
  for (const [at, column] of shared.entries()) {
    const which = sides.findIndex(({ columns }, side) =>
      isConverted(columns[column.at[side] as number] as Typed, column),
    );
    const type = typeName(column);
    if (which >= 0)
      await session.run(
        `alter table ${which === 0 ? "a" : "b"} alter c${at} type ${type} using c${at}::varchar::${type}`,
      );
  }
}

/** A num becomes the decimal that its shortest text spells. A reader would refuse one of more than 15 digits. */
function isConverted(own: Typed, shared: Typed): boolean {
  return own.type === "num" && shared.type === "decimal";
}
