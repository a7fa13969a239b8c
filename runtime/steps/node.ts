import { format } from "node:util";
import { PlaypenError } from "../errors.js";
import type { StepContext } from "../flow/context.js";
import type { Inbox } from "../flow/inbox.js";
import { createNode, Node, own, type NodeClass, type NodeHost, type RowBuilder } from "../flow/node.js";
import type { Outlet } from "../flow/outlet.js";
import type { NodeStep } from "../flow/process.js";
import { Stopped } from "../flow/scheduler.js";
import { isPlainObject } from "../values/json.js";
import { Calls } from "./calls.js";
import { headline, StepError, userTrace } from "./failure.js";
import { firstInput, type WorkerRows } from "./first-input.js";
import type { Work } from "./plan.js";
import { MisuseError, rowMaker } from "./post.js";
import type { Reject } from "./rejects.js";
import { NodeServices } from "./services.js";
import { isThreaded } from "./threads.js";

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
    for await (const input of firstInput(context)) {
      await this.work(worker, input);
      await context.drain();
    }
    if (context.step.input !== undefined) calls.track();
    await this.call("in term", () => node.term());
    services.sendFacts();
    calls.close();
    this.hasEnded = true;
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
    return (changes) => {
      if (this.hasEnded)
        throw new MisuseError(`node ${step.name} posted after it had ended; is an await missing?`);
      const { isCurrent, input } = this.calls;
      if (postsOnlyFromWorker && input === undefined)
        throw new MisuseError("a node with threads= posts only from worker");
      const uncopied = isCurrent
        ? undefined
        : copied.find(({ name }) => own(Object(changes) as object, name) === undefined);
      if (uncopied !== undefined) {
        const error = new MisuseError(
          `it posted after the call for the row had returned, so ${uncopied.name} cannot be copied; is an await missing?`,
        );
        // The work that got here is not awaited, so it may never pass the error on.
        flow.run.fail(this.failure("between calls", error));
        throw error;
      }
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
