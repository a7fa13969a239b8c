import { format } from "node:util";
import { isAsyncFunction } from "node:util/types";
import { list, PlaypenError } from "../../connect/errors.js";
import { isPlainObject } from "../../connect/values/json.js";
import { headline, StepError, userTrace } from "../../engine/failure.js";
import type { StepContext } from "../../engine/flow/context.js";
import type { Inbox } from "../../engine/flow/inbox.js";
import type { Outlet } from "../../engine/flow/outlet.js";
import { Stopped } from "../../engine/flow/scheduler.js";
import { refusePending } from "../../engine/pending.js";
import type { NodeStep } from "../../engine/process.js";
import { isThreaded } from "../../engine/sizing.js";
import { firstInput, type WorkerRows } from "../../engine/steps/first-input.js";
import type { Work } from "../../engine/steps/plan.js";
import type { Reject } from "../../engine/steps/rejects.js";
import { NodeServices } from "../../engine/steps/services.js";
import { Calls } from "./calls.js";
import { createNode, Node, own, type NodeClass, type NodeHost, type RowBuilder } from "./node.js";
import { MisuseError, rowMaker } from "./post.js";

type UserNode = InstanceType<NodeClass>;

/** Plans a TypeScript node. */
export function planNode(context: StepContext<NodeStep>): Work {
  const type: Partial<NodeClass> | undefined = context.step.class;
  if (typeof type !== "function" || context.step.class.builders === undefined) {
    throw new PlaypenError("the default export of its file must be a class that extends BaseNode");
  }
  return () => new NodeRunner(context).run();
}

/** A misspelt method would never be called, and the node would drop every row. */
function checkMethods(node: UserNode): UserNode {
  const members = [node, Object.getPrototypeOf(node) as object].flatMap((holder) =>
    Object.getOwnPropertyNames(holder),
  );
  for (const method of ["init", "worker", "term"] as const) {
    const isSlip = (name: string): boolean =>
      name.toLowerCase() === method || (method === "worker" && /^w[orke]{3,5}s?$/i.test(name));
    const slip = members.find((name) => isSlip(name) && typeof Reflect.get(node, name) === "function");
    if (slip !== undefined && node[method] === Node.prototype[method])
      throw new MisuseError(`it has a method ${slip}, which is never called; did you mean ${method}?`);
  }
  return node;
}

/** Whether `post` was given a field. Names that every object inherits do not count. */
function isGiven(changes: unknown, name: string): boolean {
  const given = Object(changes) as object;
  return (name in Object.prototype ? own(given, name) : Reflect.get(given, name)) !== undefined;
}

/** Calls a user's `init`, `worker` and `term`, and carries out what they ask for. */
class NodeRunner {
  private readonly services: NodeServices;
  private readonly reject: Reject | undefined;
  private readonly calls = new Calls();
  /** The posts of a `worker` call that may yet be rejected. */
  private held: Array<[Outlet, object]> | undefined;
  private hasEnded = false;

  constructor(private readonly context: StepContext<NodeStep>) {
    this.services = new NodeServices(context);
    this.reject = context.rejecter();
  }

  async run(): Promise<void> {
    const { context, services, calls } = this;
    const node = await this.call("in its constructor", () =>
      checkMethods(createNode(context.step.class, this.host())),
    );
    await this.call("in init", () => node.init());
    services.sendFacts();
    const worker = node.worker.bind(node);
    if (isAsyncFunction(Reflect.get(node, "worker"))) calls.track();
    for await (const input of firstInput(context)) {
      await this.work(worker, input);
      await context.drain();
    }
    if (context.step.input !== undefined) calls.track();
    await this.call("in term", () => node.term());
    services.sendFacts();
    calls.close();
    this.hasEnded = true;
    await refusePending(`src/nodes/${context.step.name.toLowerCase()}/`);
  }

  private async call<Result>(when: string, method: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await this.calls.begin(undefined, method);
    } catch (error) {
      throw this.failure(when, error);
    } finally {
      this.calls.end();
    }
  }

  private async work(worker: (input: never) => unknown, input: WorkerRows): Promise<void> {
    const { context, reject, calls } = this;
    const { rows } = input;
    const { queue, isShared } = input.batch;
    const { gauge } = context.ports.input as Inbox;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at] as object;
      if (reject !== undefined) this.held = [];
      let result: unknown;
      try {
        // A rejected row is recorded as it came, so the node gets a copy then too.
        result = calls.begin(isShared || reject !== undefined ? queue.table.copy(row) : row, worker);
        if (result !== undefined && isPlainObject(await Promise.resolve(result))) {
          throw new MisuseError(
            "worker returned an object, which goes nowhere; send a row with this.out.<queue>.post",
          );
        }
      } catch (error) {
        const isFatal =
          error instanceof MisuseError || error instanceof ReferenceError || context.flow.scheduler.isStopped;
        if (reject === undefined || isFatal) throw this.failure(`on ${input.place(at)}`, error);
        this.held = undefined;
        reject(headline(error), input.place(at), row);
      }
      calls.end();
      gauge.done++;
      if (result instanceof Promise) calls.track();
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
    return new StepError(step.name, `node ${step.name} failed ${when}: ${userTrace(error, flow.run.root)}`, {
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
    const { step, flow } = this.context;
    const postsOnlyFromWorker = isThreaded(step);
    const makeRow = rowMaker(outlet.table, builder);
    const inputFields = (step.input ?? []).flatMap((name) =>
      flow.tableOf(name).fields.map((field) => field.name),
    );
    const copied = outlet.table.fields.filter(({ name }) => inputFields.includes(name));
    const refuse = (problem: string): never => {
      const error = new MisuseError(problem);
      // Work that is not awaited may never pass the error on.
      if (!this.calls.isCurrent) flow.run.fail(this.failure("between calls", error));
      throw error;
    };
    const checkRowless = (changes: unknown, isLate: boolean): void => {
      if (this.hasEnded) refuse("it posted after it had ended; is an await missing?");
      if (postsOnlyFromWorker)
        refuse(`a node with threads= posts only from worker${isLate ? "; is an await missing?" : ""}`);
      if (copied.length === 0) return;
      const left = list(copied.flatMap(({ name }) => (isGiven(changes, name) ? [] : name)));
      if (left === "") return;
      refuse(
        isLate
          ? `it posted after the call for the row had returned, so ${left} cannot be copied; is an await missing?`
          : `cannot post to ${outlet.table.name}: outside worker there is no row to copy ${left} from; give each its value, or null`,
      );
    };
    return (changes) => {
      const { isCurrent, input } = this.calls;
      if (!isCurrent || input === undefined) checkRowless(changes, !isCurrent);
      const row = makeRow(changes, input);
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
