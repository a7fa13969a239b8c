import { BATCH_ROWS, sliceBatch, type Batch } from "../../batch/batch.js";
import { memoized } from "../../batch/compile.js";
import { BatchBuilder, rowReader, rowsOf } from "../../batch/rows.js";
import { StepError } from "../../connect/errors.js";
import type { JsonValue } from "../../connect/values/json.js";
import { PlaypenError } from "../../core/errors.js";
import type { Table, TableShape } from "../../core/table.js";
import { marshal, unmarshal } from "../../core/wire/marshal.js";
import { queueNamed } from "../../engine/process.js";
import { isThreaded } from "../../engine/sizing.js";
import type { NodeRunner, NodeStage } from "../../engine/stages/node.js";
import { Interpreter, type Frame } from "./interpreter.js";

/** A batch goes to Python in parts, so that it can work on one while the posts of the last are taken in. */
const PART_ROWS = 512;

/** What `host.py` asks for, and waits to have answered. */
type Question =
  | { op: "drain" | "sendFacts" | "release" }
  | { op: "open"; side: number }
  | { op: "getFact" | "signal"; name: string }
  | { op: "setFact"; name: string; value: JsonValue }
  | { op: "param"; name: string; fallback: JsonValue[] }
  | { op: "waitSignals"; names: string[] };

type Post = { op: "post"; output: number; isFinal: boolean };

type Message =
  | Question
  | { op: "start" }
  /** It is done with `init` or with a batch, and then with `term`. */
  | { op: "next" }
  | { op: "end" }
  | { op: "side"; side: number }
  | { op: "close"; side: number }
  | Post
  /** `at` is a row of the current part, or else names the method. */
  | { op: "reject"; at: number; text: string }
  | { op: "fail"; at: number | string; text: string };

/** Serves one Python node: gives it batches, takes its posts, and answers its calls. */
export class PythonRunner implements NodeRunner {
  private readonly python: Interpreter;
  private readonly frames: AsyncGenerator<Frame<Message>>;
  private readonly sides = new Map<number, AsyncGenerator<Batch>>();
  private readonly readerOf = memoized((table: TableShape) => rowReader(table));
  private readonly builderOf = memoized((table: TableShape) => new BatchBuilder(table));
  /** Posts that have come, and that are taken in before any other message. */
  private readonly posts: Array<Frame<Post>> = [];
  /** The row of the batch at which the current part starts. */
  private offset = 0;

  constructor(private readonly stage: NodeStage) {
    const { step, run } = stage.context;
    run.onEnd(() => this.python.stop());
    this.python = new Interpreter(step.name, run, (line) => stage.services.log(line));
    this.frames = this.python.frames();
  }

  async init(): Promise<void> {
    await this.serve();
    this.flush();
  }

  async process(batch: Batch, table: TableShape): Promise<void> {
    const partAt = (start: number): Uint8Array =>
      this.marshalled(
        sliceBatch(batch, Math.min(start, batch.length), Math.min(start + PART_ROWS, batch.length)),
        table,
      );
    let part = partAt(0);
    for (this.offset = 0; this.offset < batch.length; this.offset += PART_ROWS) {
      this.python.send({ table: table.name }, part);
      this.flush();
      part = partAt(this.offset + PART_ROWS);
      await this.serve();
    }
    this.flush();
  }

  async term(): Promise<void> {
    this.python.send({});
    await this.serve();
    this.flush();
    await this.python.finish();
  }

  flush(): void {
    const { stage } = this;
    for (const { header, body } of this.posts.splice(0)) {
      const table = stage.outputs[header.output]?.table as Table;
      const builder = this.builderOf(table);
      for (const row of unmarshal(table, body)) {
        builder.push(row);
        if (builder.length === BATCH_ROWS) stage.put(header.output, builder.take(), header.isFinal);
      }
      if (builder.length > 0) stage.put(header.output, builder.take(), header.isFinal);
    }
  }

  private async serve(): Promise<void> {
    for (;;) {
      const { header, body } = (await this.frames.next()).value as Frame<Message>;
      if (header.op === "next" || header.op === "end") return;
      if (header.op === "post") this.posts.push({ header, body });
      else await this.handle(header);
    }
  }

  private async handle(message: Exclude<Message, { op: "next" | "end" | "post" }>): Promise<void> {
    this.flush();
    const { stage, python } = this;
    const { step, process, instance, run } = stage.context;
    switch (message.op) {
      case "start":
        return python.send({
          rejects: stage.rejects,
          isThreaded: isThreaded(step),
          thread: instance,
          sources: run.settings.code?.python ?? null,
        });
      case "side": {
        const batch = (await this.sides.get(message.side)?.next())?.value as Batch | undefined;
        const { table } = queueNamed(process, step.sides?.[message.side]);
        return batch ? python.send({ table: table.name }, this.marshalled(batch, table)) : python.send({});
      }
      case "close":
        await this.sides.get(message.side)?.return(undefined);
        return undefined;
      case "reject":
        return stage.reject(this.offset + message.at, message.text);
      case "fail":
        throw stage.failure(
          typeof message.at === "number" ? this.offset + message.at : message.at,
          message.text,
        );
      default:
        try {
          return python.send({ value: await this.answer(message) });
        } catch (error) {
          // Raised in Python, a mistake gets the user's line.
          if (!(error instanceof PlaypenError) || error instanceof StepError) throw error;
          return python.send({ error: error.message });
        }
    }
  }

  private marshalled(batch: Batch, table: TableShape): Uint8Array {
    return marshal(table as Table, rowsOf(this.readerOf(table), batch));
  }

  private answer(question: Question): unknown {
    const { services } = this.stage;
    switch (question.op) {
      case "drain":
        return services.drain();
      case "release":
        return this.stage.catchUp();
      case "sendFacts":
        return services.sendFacts();
      case "open":
        return void this.sides.set(question.side, services.side(question.side));
      case "getFact":
        return services.getFact(question.name);
      case "setFact":
        return services.setFact(question.name, question.value);
      case "signal":
        return services.signal(question.name);
      case "waitSignals":
        return services.waitSignals(question.names);
      case "param":
        return services.param(question.name, question.fallback[0]);
    }
  }
}
