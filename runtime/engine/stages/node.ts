import { sizeOf, type Batch } from "../../batch/batch.js";
import { memoized } from "../../batch/compile.js";
import { groupStarts, sortWithin } from "../../batch/groups.js";
import { showKey } from "../../batch/keys.js";
import { rowReader } from "../../batch/rows.js";
import { SpillQueue } from "../../batch/spill-queue.js";
import { StepError } from "../../connect/errors.js";
import { isDecimal } from "../../core/decimal.js";
import type { TableShape } from "../../core/table.js";
import { queueNamed, type QueueSpec } from "../process.js";
import { filterOf, type Kept } from "./filter.js";
import type { RowRef, Rows } from "./messages.js";
import { NodeServices } from "./node-services.js";
import { RowError, type Stage, type StageContext } from "./stage.js";

/** A user's node, in whatever language it is written. Each call ends with all its posts sent on. */
export interface NodeRunner {
  init(): Promise<void>;
  /** Calls `worker` for each row, or else `group` for the rows from each of the `starts` up to the next. */
  process(batch: Batch, table: TableShape, starts: readonly number[] | undefined): Promise<void>;
  term(): Promise<void>;
  /** Sends on the posts that it has gathered. */
  flush(): void;
}

/** Makes the runner of a node. */
export type Language = (node: NodeStage) => Promise<NodeRunner>;

/** The stage of a node. It has the rules that are the same in every language: filters, rejects, and what a failure says. */
export class NodeStage implements Stage<Rows> {
  readonly services: NodeServices;
  readonly outputs: readonly QueueSpec[];
  /** Whether a row that `worker` throws on is set aside. */
  readonly rejects: boolean;
  /** Whether rows have been sent on, or held, since `catchUp`. */
  isAhead = false;

  private runner: NodeRunner | undefined;
  private readonly filter: (rows: Rows) => Kept;
  private readonly wholeRows = memoized((table: TableShape) => rowReader(table));
  /** The posts of a call that may yet be rejected, once they are too many for its runner to keep. */
  private readonly held: SpillQueue<Rows>;
  private current: { rows: Rows; kept: Kept; starts: readonly number[] | undefined } | undefined;

  constructor(
    readonly context: StageContext,
    private readonly language: Language,
  ) {
    const { step, process, setup, run } = context;
    this.services = new NodeServices(context, () => this.runner?.flush());
    this.outputs = (step.outputs ?? []).map((queue) => queueNamed(process, queue));
    this.rejects = setup.rejecting.includes(step.name);
    this.filter = filterOf(context);
    this.held = new SpillQueue(() => run.newPath("held"));
  }

  async init(): Promise<void> {
    this.runner = await this.language(this);
    await this.runner.init();
    this.services.sendFacts();
  }

  async process(rows: Rows): Promise<void> {
    const [kept, { grouping }] = [this.filter(rows), this.context.step];
    if (kept.batch.length === 0) return;
    const { table } = queueNamed(this.context.process, rows.queue);
    const starts = grouping && groupStarts(table, grouping.by, kept.batch);
    const batch =
      starts && grouping.order ? sortWithin(table, grouping.order, kept.batch, starts) : kept.batch;
    this.current = { rows, kept: { ...kept, batch }, starts };
    await this.runner?.process(batch, table, starts);
  }

  async term(): Promise<void> {
    await this.runner?.term();
    this.services.sendFacts();
  }

  /** Takes posts to an output. Those that are not `final` wait for the end of their call. */
  put(output: number, batch: Batch, isFinal = true): void {
    const rows = { queue: (this.outputs[output] as QueueSpec).name, batch };
    if (isFinal) this.context.put(rows);
    else this.held.push(rows, sizeOf(batch));
    this.isAhead = true;
  }

  /** Between calls: sends on what the last one has held, and lets the readers catch up. */
  async catchUp(): Promise<void> {
    do {
      const rows = this.held.shift();
      if (rows !== undefined) this.context.put(rows);
      await this.context.drain();
    } while (!this.held.isEmpty);
    this.isAhead = false;
  }

  /** Sets a row of the current batch aside, or the group that it starts, whole and as it came, with what its call has held. */
  reject(row: number, reason: string): void {
    const { step, process, run } = this.context;
    const { rows, kept, starts } = this.current as NonNullable<NodeStage["current"]>;
    const rowAt = this.wholeRows(queueNamed(process, rows.queue).table)(kept.batch);
    const passes = this.context.tracer?.testOf({ ...rows, batch: kept.batch });
    this.held.clear();
    for (let at = row, end = starts?.find((start) => start > row) ?? row + 1; at < end; at++) {
      // An event is plain data.
      const values = Object.fromEntries(
        Object.entries(rowAt(at)).map(([name, value]) => [name, isDecimal(value) ? value.toString() : value]),
      );
      void this.context.send({
        kind: "reject",
        step: step.name,
        row: this.refer(row),
        reason: run.secrets.conceal(reason),
        values,
        watched: passes?.(at) ? "passes" : undefined,
      });
    }
  }

  /** The error for what the node has thrown: on a row of the current batch, or at a time such as `in init`. */
  failure(when: number | string, text: string): StepError {
    const { name } = this.context.step;
    return typeof when === "number"
      ? new RowError(name, text, this.refer(when))
      : new StepError(name, `node ${name} failed ${when}: ${text}`);
  }

  private refer(row: number): RowRef {
    const { rows, kept } = this.current as NonNullable<NodeStage["current"]>;
    const { by = [] } = this.context.step.grouping ?? {};
    if (by.length > 0) {
      const { table } = queueNamed(this.context.process, rows.queue);
      const [whole, fields] = [
        this.wholeRows(table)(kept.batch)(row),
        table.fields.filter(({ name }) => by.includes(name)),
      ];
      return {
        key: showKey(
          fields,
          fields.map(({ name }): unknown => Reflect.get(whole, name)),
        ),
      };
    }
    return { index: kept.indexes?.[row] ?? row, source: rows.source, place: kept.batch.places?.[row] };
  }
}
