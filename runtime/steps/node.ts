import { format } from "node:util";
import { grouped, PlaypenError } from "../errors.js";
import type { Batch } from "../flow/batch.js";
import type { StepContext } from "../flow/context.js";
import { createNode, type NodeClass, type NodeHost, type RowBuilder } from "../flow/node.js";
import type { Outlet } from "../flow/outlet.js";
import type { NodeStep } from "../flow/process.js";
import type { Work } from "../flow/run-flow.js";
import { Stopped } from "../flow/scheduler.js";
import { headline, StepError, userTrace } from "./failure.js";
import { expandOptions, parseOptions } from "./options.js";
import { MisuseError, rowMaker } from "./post.js";
import { rejecterOf, rejectOptions, type Reject } from "./rejects.js";
import { NodeServices } from "./services.js";

type UserNode = InstanceType<NodeClass>;

/** Plans a TypeScript node. */
export function planNode(context: StepContext<NodeStep>): Work {
  const type: Partial<NodeClass> | undefined = context.step.class;
  if (typeof type !== "function" || context.step.class.builders === undefined) {
    throw new PlaypenError("the default export of its file must be a class that extends BaseNode");
  }
  return () => new NodeRunner(context).run();
}

/** Names a row of a node's input: its number among its queue's rows, and its place in a source. */
export function rowPlace(batch: Batch, index: number, rowsBefore: number): string {
  const { queue, origin } = batch;
  const source = origin === undefined ? "" : ` (${origin.describe(origin.places[index] ?? 0)})`;
  return `row ${grouped(rowsBefore + index + 1)} of ${queue.name}${source}`;
}

/** Calls a user's `init`, `worker` and `term`, and carries out what they ask for. */
class NodeRunner {
  private readonly services: NodeServices;
  private readonly keep: ((row: object) => boolean) | undefined;
  private readonly reject: Reject | undefined;
  private readonly rowsSeen = new Map<string, number>();
  /** The row that `worker` has been called with, while that call lasts. */
  private input: object | undefined;
  /** The posts of a `worker` call that may yet be rejected. */
  private held: Array<[Outlet, object]> | undefined;
  private hasEnded = false;

  constructor(private readonly context: StepContext<NodeStep>) {
    this.services = new NodeServices(context);
    this.keep = context.filter();
    this.reject = rejecterOf(context, parseOptions(rejectOptions, expandOptions(context)));
  }

  async run(): Promise<void> {
    const { context, services } = this;
    let node!: UserNode;
    await this.call("in its constructor", () => void (node = createNode(context.step.class, this.host())));
    await this.call("in init", () => node.init());
    services.sendFacts();
    for await (const batch of context.read(context.ports.input)) {
      await this.work(node, batch);
      await context.drain();
    }
    await this.call("in term", () => node.term());
    services.sendFacts();
    this.hasEnded = true;
  }

  private async call(when: string, method: () => void | Promise<void>): Promise<void> {
    try {
      await method();
    } catch (error) {
      throw this.failure(when, error);
    }
  }

  private async work(node: UserNode, batch: Batch): Promise<void> {
    const { context, keep, reject } = this;
    const { record } = context;
    const { rows, queue, isShared } = batch;
    const rowsBefore = this.rowsSeen.get(queue.name) ?? 0;
    this.rowsSeen.set(queue.name, rowsBefore + rows.length);
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at] as object;
      record.rowsIn++;
      if (keep !== undefined && !keep(row)) {
        record.filtered++;
        continue;
      }
      if (reject !== undefined) this.held = [];
      // A rejected row is recorded as it came, so the node gets a copy then too.
      this.input = isShared || reject !== undefined ? queue.table.copy(row) : row;
      try {
        const result = node.worker(this.input as never);
        if (result !== undefined) await result;
      } catch (error) {
        const place = rowPlace(batch, at, rowsBefore);
        const isFatal = error instanceof MisuseError || context.flow.scheduler.isStopped;
        if (reject === undefined || isFatal) throw this.failure(`on ${place}`, error);
        this.held = undefined;
        reject(headline(error), place, row);
      }
      this.input = undefined;
      if (this.held !== undefined) this.release(this.held);
      if (context.isCongested) await context.drain();
    }
  }

  private release(posts: ReadonlyArray<[Outlet, object]>): void {
    this.held = undefined;
    for (const [outlet, row] of posts) outlet.push(row);
  }

  private failure(when: string, error: unknown): Error {
    if (error instanceof Stopped) return error;
    const { step, flow } = this.context;
    return new StepError(`node ${step.name} failed ${when}: ${userTrace(error, flow.run.root)}`, {
      cause: error,
    });
  }

  private host(): NodeHost {
    const { context, services } = this;
    const { builders } = context.step.class;
    const sides = (context.step.sides ?? []).map((queue, index) => [
      queue.replace(/.*\./, ""),
      { [Symbol.asyncIterator]: () => this.readSide(index) },
    ]);
    const outputs = context.outlets.map((outlet, index) => [
      outlet.table.name,
      { post: this.poster(outlet, builders[index] as RowBuilder) },
    ]);
    return {
      in: Object.fromEntries(sides) as object,
      out: Object.fromEntries(outputs) as object,
      facts: { set: (name, value) => services.setFact(name, value), get: (name) => services.getFact(name) },
      signal: (name) => services.signal(name),
      waitSignals: (names) => services.waitSignals(names),
      drain: () => context.drain(),
      param: (name, fallback) => services.param(name, fallback),
      log: (values) => services.log(format(...values)),
    };
  }

  private poster(outlet: Outlet, builder: RowBuilder): (changes?: unknown) => void {
    const makeRow = rowMaker(outlet.table, builder);
    return (changes) => {
      if (this.hasEnded) {
        throw new MisuseError(
          `node ${this.context.step.name} posted after it had ended; is an await missing?`,
        );
      }
      const row = makeRow(changes, this.input);
      if (this.held === undefined) outlet.push(row);
      else this.held.push([outlet, row]);
    };
  }

  private async *readSide(index: number): AsyncGenerator<object> {
    this.services.openSide(index);
    for await (const { rows, queue, isShared } of this.context.read(this.context.ports.sides[index])) {
      for (const row of rows) yield isShared ? queue.table.copy(row) : row;
    }
  }
}
