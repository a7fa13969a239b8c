import { format, isDeepStrictEqual } from "node:util";
import { isAsyncFunction } from "node:util/types";
import type { Batch } from "../../batch/batch.js";
import { memoized } from "../../batch/compile.js";
import { rowReader, rowsOf } from "../../batch/rows.js";
import { isPlainObject } from "../../connect/values/json.js";
import { list, PlaypenError } from "../../core/errors.js";
import type { Field, TableShape } from "../../core/table.js";
import { headline, MisuseError, userTrace } from "../../engine/failure.js";
import { Stopped } from "../../engine/flow/scheduler.js";
import { refusePending } from "../../engine/pending.js";
import { queueNamed, type NodeStep } from "../../engine/process.js";
import { isThreaded } from "../../engine/sizing.js";
import type { NodeRunner, NodeStage } from "../../engine/stages/node.js";
import { own, Poster, postersOf, type Current } from "../../engine/stages/poster.js";
import { Calls } from "./calls.js";
import { CurrentGroup } from "./group.js";
import { BaseOfNodes, createNode, Node, type NodeClass, type NodeHost } from "./node.js";
import { randomFor } from "./random.js";

type UserNode = InstanceType<NodeClass>;

/** Calls a user's `init`, `worker` and `term`, and carries out what they ask for. */
export class TypeScriptRunner implements NodeRunner {
  private readonly calls = new Calls();
  private readonly posters: readonly Poster[];
  private readonly current: Current = { index: 0, row: {}, original: {} };
  private node: UserNode | undefined;
  private worker: (input: never) => unknown = () => {};
  /** The only fields that `worker` or `group` can read, if that is known. */
  private reads: readonly string[] | undefined;
  private readonly shapeOf = memoized((table: TableShape) => {
    // Any other property would come from the row's prototype, which can be made to see the whole row.
    const held = this.reads?.every((name) => table.fields.some((field) => field.name === name))
      ? this.reads
      : undefined;
    return { held, reader: rowReader(table, held) };
  });
  private group: CurrentGroup | undefined;
  private hasEnded = false;

  constructor(private readonly stage: NodeStage) {
    this.posters = postersOf(stage);
  }

  async init(): Promise<void> {
    const { step, process } = this.stage.context;
    const type: unknown = (step as NodeStep).class;
    if (typeof type !== "function" || !(type.prototype instanceof BaseOfNodes))
      throw new PlaypenError("the default export of its file must be a class that extends BaseNode");
    const host = this.host();
    const postsOf = (out: unknown): unknown[] =>
      Object.values(Object(out) as object).map((each): unknown =>
        Reflect.get(Object(each) as object, "post"),
      );
    const posts = postsOf(host.out);
    const node = (this.node = await this.call("in its constructor", () =>
      checkMethods(createNode(type as NodeClass, host), step),
    ));
    await this.call("in init", () => node.init());
    const worker: unknown = Reflect.get(node, step.grouping ? "group" : "worker");
    const text = Function.prototype.toString.call(worker);
    this.reads = own(process.reads ?? {}, `${step.grouping ? "group" : "worker"} ${text}`) as
      | readonly string[]
      | undefined;
    // A `post` of the node's own could look at the row that it is passed.
    if (step.grouping && !isDeepStrictEqual(postsOf(Reflect.get(node, "out")), posts)) this.reads = undefined;
    this.worker = (worker as TypeScriptRunner["worker"]).bind(node);
    if (isAsyncFunction(worker)) this.calls.track();
  }

  async process(batch: Batch, table: TableShape, starts: readonly number[] | undefined): Promise<void> {
    const { stage, posters, current } = this;
    const { held, reader } = this.shapeOf(table);
    const rowAt = reader(batch);
    for (const poster of posters) poster.begin({ batch, table, held });
    for (let group = 1; starts !== undefined && group < starts.length; group++) {
      const { given, start } = (this.group = new CurrentGroup(
        rowAt,
        starts[group - 1] as number,
        starts[group] as number,
        held === undefined,
      ));
      const result = this.callOne(given, start);
      if (result !== undefined) await this.finishCall(result, start);
      if (stage.isAhead) await stage.catchUp();
    }
    this.group = undefined;
    for (let at = 0; starts === undefined && at < batch.length; at = current.index + 1) {
      const result = this.callRows(rowAt, at, batch.length, held === undefined);
      if (result !== undefined) await this.finishCall(result, current.index);
      if (stage.isAhead) await stage.catchUp();
    }
    for (const poster of posters) poster.begin(undefined);
  }

  async term(): Promise<void> {
    const { step } = this.stage.context;
    if (step.input !== undefined) this.calls.track();
    await this.call("in term", () => this.node?.term());
    this.stage.services.sendFacts();
    this.calls.close();
    this.hasEnded = true;
    await refusePending(`src/nodes/${step.name.toLowerCase()}/`);
  }

  flush(): void {
    for (const poster of this.posters) poster.flush();
  }

  /** Calls `worker` row after row, until there is something to wait for. Gives the result of a call that is still open. */
  private callRows(rowAt: (row: number) => object, start: number, end: number, mayChange: boolean): unknown {
    const { stage, current } = this;
    for (let at = start; at < end && (at === start || !stage.isAhead); at++) {
      const row = (current.row = rowAt(at));
      current.original = mayChange ? { ...row } : row;
      current.index = at;
      const result = this.callOne(row, at);
      if (result !== undefined) return result;
    }
    return undefined;
  }

  private callOne(input: object, at: number): unknown {
    if (this.stage.rejects) for (const poster of this.posters) poster.mark = poster.length;
    try {
      const result = this.calls.begin(input, this.worker);
      if (result !== undefined) return result;
    } catch (error) {
      this.giveUp(at, error);
    }
    this.endCall();
    return undefined;
  }

  private async finishCall(result: unknown, at: number): Promise<void> {
    try {
      const returned: unknown = await result;
      if (isPlainObject(returned) || (this.group !== undefined && Array.isArray(returned)))
        throw new MisuseError(
          `${this.group ? "group" : "worker"} returned an object, which goes nowhere; send a row with this.out.<queue>.post`,
        );
    } catch (error) {
      this.giveUp(at, error);
    }
    this.endCall();
    if (result instanceof Promise) this.calls.track();
  }

  private endCall(): void {
    const { rejects, context } = this.stage;
    this.calls.end();
    if (rejects) for (const poster of this.posters) poster.mark = undefined;
    if (context.peers?.gauge !== undefined && this.group === undefined) context.peers.gauge.done++;
  }

  private async call<Result>(when: string, method: () => Result | Promise<Result>): Promise<Result> {
    let result: Result;
    try {
      result = await this.calls.begin(undefined, method);
    } catch (error) {
      throw this.failure(when, error);
    } finally {
      this.calls.end();
    }
    this.flush();
    return result;
  }

  /** Rejects the row that `worker` has thrown on, or else fails. */
  private giveUp(row: number, error: unknown): void {
    const { stage } = this;
    const isFatal =
      error instanceof MisuseError || error instanceof ReferenceError || stage.context.run.hasFailed;
    if (stage.rejects && !isFatal) {
      for (const poster of this.posters) poster.truncate(poster.mark ?? 0);
      return stage.reject(row, headline(error));
    }
    // The next stages of its segment may fail on an earlier row.
    if (isThreaded(stage.context.step)) this.flush();
    throw this.failure(row, error);
  }

  private failure(when: number | string, error: unknown): Error {
    return error instanceof Stopped
      ? error
      : this.stage.failure(when, userTrace(error, this.stage.context.run.root));
  }

  private host(): NodeHost {
    const { context, services } = this.stage;
    const sides = (context.step.sides ?? []).map((queue, index) => [
      queue.replace(/.*\./, ""),
      { [Symbol.asyncIterator]: () => this.readSide(index, queueNamed(context.process, queue).table) },
    ]);
    return {
      in: Object.fromEntries(sides) as object,
      out: Object.fromEntries(
        this.posters.map((poster) => [poster.table.name, { post: this.postOf(poster) }]),
      ),
      facts: { set: (name, value) => services.setFact(name, value), get: (name) => services.getFact(name) },
      signal: (name) => services.signal(name),
      waitSignals: (names) => services.waitSignals(names),
      drain: () => services.drain(),
      param: (name, fallback) => services.param(name, fallback),
      random: (key) => randomFor(context.run.job.seed, context.step.name, key),
      log: (values) => services.log(format(...values)),
    };
  }

  private postOf(poster: Poster): (changes?: unknown, row?: unknown) => void {
    const { step, process, run } = this.stage.context;
    const inputFields = new Set(
      step.input?.flatMap((queue) => queueNamed(process, queue).table.fields.map(({ name }) => name)),
    );
    const copied = poster.table.fields.filter(({ name }) => inputFields.has(name));
    const refuse = (problem: string): never => {
      const error = new MisuseError(problem);
      // Work that is not awaited may never pass the error on.
      if (!this.calls.isCurrent) run.fail(this.failure("between calls", error));
      throw error;
    };
    const checkRowless = (changes: unknown, isLate: boolean): void => {
      if (this.hasEnded) refuse("it posted after it had ended; is an await missing?");
      if (isThreaded(step))
        refuse(`a node with threads= posts only from worker${isLate ? "; is an await missing?" : ""}`);
      if (copied.length === 0) return;
      const left = list(
        copied.flatMap(({ name }) => (own(Object(changes) as object, name) === undefined ? name : [])),
      );
      if (left === "") return;
      refuse(
        isLate
          ? `it posted after the call for the row had returned, so ${left} cannot be copied; is an await missing?`
          : `cannot post to ${poster.table.name}: outside worker there is no row to copy ${left} from; give each its value, or null`,
      );
    };
    const ungrouped = copied.filter(({ name }) => !step.grouping?.by.includes(name));
    const checkKeyOnly = (changes: unknown): void => {
      const isLeft = ({ name }: Field): boolean => own(Object(changes) as object, name) === undefined;
      if (!ungrouped.some(isLeft)) return;
      const left = list(ungrouped.filter(isLeft).map(({ name }) => name));
      refuse(
        `cannot post to ${poster.table.name}: the key does not say which row to copy ${left} from; give each its value, or pass a row: post(changes, row)`,
      );
    };
    const withValuesOf = (row: object, changes: unknown = {}): unknown => {
      const lacking = [...inputFields].find((name) => !(name in row));
      if (lacking) refuse(`the second argument of post must be a row of the input, but it lacks ${lacking}`);
      const values = copied.map(({ name }): unknown[] => [name, Reflect.get(row, name) ?? null]);
      return isPlainObject(changes) ? { ...Object.fromEntries(values), ...changes } : changes;
    };
    return (changes, row) => {
      const { isCurrent, input } = this.calls;
      const hasRow = isCurrent && input !== undefined;
      if (!hasRow) checkRowless(changes, !isCurrent);
      else if (this.group !== undefined && row === undefined) checkKeyOnly(changes);
      const isForeign = hasRow && this.group?.choose(row, this.current) === false;
      poster.post(
        isForeign ? withValuesOf(row as object, changes) : changes,
        hasRow ? this.current : undefined,
      );
    };
  }

  private async *readSide(index: number, table: TableShape): AsyncGenerator<object> {
    const reader = rowReader(table);
    for await (const batch of this.stage.services.side(index))
      for (const row of rowsOf(reader, batch)) yield row;
  }
}

/** A misspelt method would never be called, and the node would drop every row. */
function checkMethods(node: UserNode, { grouping, input }: NodeStage["context"]["step"]): UserNode {
  const takesGroups = grouping !== undefined;
  const has = (name: string): boolean =>
    typeof Reflect.get(node, name) === "function" &&
    Reflect.get(node, name) !== Reflect.get(Node.prototype, name);
  if (takesGroups && (has("worker") || !has("group")))
    throw new MisuseError("its statement has by=, so it needs group(rows) in place of worker");
  if (!takesGroups && input?.length && has("group") && !has("worker"))
    throw new MisuseError(
      "it has a method group, which is never called; add by= to its statement, or write worker",
    );
  const members = [node, Object.getPrototypeOf(node) as object].flatMap((holder) =>
    Object.getOwnPropertyNames(holder),
  );
  for (const method of ["init", "worker", "term"] as const) {
    const isSlip = (name: string): boolean =>
      name.toLowerCase() === method || (method === "worker" && /^w[orke]{3,5}s?$/i.test(name));
    const slip = members.find((name) => isSlip(name) && typeof Reflect.get(node, name) === "function");
    if (slip !== undefined && !has(method) && !(takesGroups && method === "worker"))
      throw new MisuseError(`it has a method ${slip}, which is never called; did you mean ${method}?`);
  }
  return node;
}
