import { LEFT_OUT, sizeOf, sliceBatch, type Batch } from "../../batch/batch.js";
import { selectRows } from "../../batch/column-builder.js";
import { comparison, groupStarts, joinBatches } from "../../batch/groups.js";
import { keysOf } from "../../batch/keys.js";
import { grouped, PlaypenError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import type { Hosts } from "../hosts.js";
import { queueNamed, type Grouping } from "../process.js";
import type { Rows } from "../stages/messages.js";
import { KeyCheck, type KeyedRow } from "./key-check.js";
import { StepContext } from "./step-context.js";

/** The first input of a node that takes groups, cut only between them into batches of about `bytes()`. */
export async function* wholeGroups(
  context: StepContext,
  { by, isSorted }: Grouping,
  input: AsyncIterable<Rows>,
  hosts: Hosts,
  bytes: () => number,
): AsyncGenerator<Rows, void> {
  const { name: queue, table } = queueNamed(context.flow.process, context.step.input?.[0]);
  const returns = isSorted ? new ReturningKeys(context, table, by) : undefined;
  /** The parts of the next task, whose last group may go on, and their bytes. */
  let [open, size]: [Rows[], number] = [[], 0];
  const closed = (parts: readonly Rows[]): Rows => ({
    queue,
    batch: joinBatches(parts.map(({ batch }) => batch)),
    source: parts.every(({ source }) => source === parts[0]?.source) ? parts[0]?.source : undefined,
  });
  for await (const rows of isSorted || by.length === 0
    ? input
    : inKeyOrder(context, table, by, input, hosts)) {
    const [{ batch }, last] = [rows, open.at(-1)?.batch];
    const starts = by.length === 0 ? [0] : groupStarts(table, by, batch).slice(0, -1);
    if (last !== undefined && comparison(table, by, last, batch)(last.length - 1, 0) === 0) starts.shift();
    returns?.add(rows, starts);
    let from = 0;
    const rowBytes = sizeOf(batch) / batch.length;
    for (const start of starts) {
      if (size + (start - from) * rowBytes < bytes()) continue;
      if (start > from) open.push({ ...rows, batch: sliceBatch(batch, from, start) });
      yield closed(open);
      [open, size, from] = [[], 0, start];
    }
    open.push({ ...rows, batch: sliceBatch(batch, from, batch.length) });
    size += (batch.length - from) * rowBytes;
  }
  returns?.end();
  if (open.length > 0) yield closed(open);
}

async function* inKeyOrder(
  context: StepContext,
  table: TableShape,
  by: readonly string[],
  input: AsyncIterable<Rows>,
  hosts: Hosts,
): AsyncGenerator<Rows> {
  const sorter = await hosts.sorter(context.flow.run, table, by);
  for await (const { batch } of input) await context.timed(() => sorter.write(batch));
  for await (const batch of sorter.sorted()) yield { queue: table.name, batch };
}

/** Stops an input that is said to be sorted, when a key starts a second group. */
class ReturningKeys {
  private readonly keyed: TableShape;
  private readonly check: KeyCheck;

  constructor(
    private readonly context: StepContext,
    table: TableShape,
    by: readonly string[],
  ) {
    const { run } = context.flow;
    this.keyed = {
      name: table.name,
      fields: table.fields.map((field) => ({ ...field, key: by.includes(field.name) })),
    };
    this.check = new KeyCheck(this.keyed, run.newPath("keys"));
    run.onEnd(() => this.check.close());
  }

  add({ batch, source = "" }: Rows, starts: readonly number[]): void {
    if (starts.length === 0) return;
    const columns = batch.columns.map((column, at) => (this.keyed.fields[at]?.key ? column : LEFT_OUT));
    this.refuse(
      this.check.add(
        source,
        keysOf(this.keyed, selectRows(this.keyed, { ...batch, columns }, starts)) as Batch,
      ),
    );
  }

  end(): void {
    this.refuse(this.check.firstRepeat());
    this.check.close();
  }

  private refuse(repeat: readonly [KeyedRow, KeyedRow] | undefined): void {
    if (repeat === undefined) return;
    const [first, second] = repeat.map(
      ({ step, place, number }) =>
        (place && this.context.flow.sources.get(step)?.place(place)) || `group ${grouped(number)}`,
    );
    throw new PlaypenError(
      `${this.keyed.name} is not sorted: the key ${repeat[1].key} of ${first} comes back at ${second}. Without the flag sorted, the rows are sorted first`,
    );
  }
}
