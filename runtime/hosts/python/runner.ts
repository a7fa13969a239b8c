import { BATCH_ROWS, type Batch } from "../../batch/batch.js";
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

/** What `host.py` asks for, and waits to have answered. */
type Question =
  | { op: "drain" | "sendFacts" | "release" }
  | { op: "open"; side: number }
  | { op: "getFact" | "signal"; name: string }
  | { op: "setFact"; name: string; value: JsonValue }
  | { op: "param"; name: string; fallback: JsonValue[] }
  | { op: "waitSignals"; names: string[] };

type Message =
  | Question
  | { op: "start" }
  /** It is done with `init` or with a batch, and then with `term`. */
  | { op: "next" }
  | { op: "end" }
  | { op: "side"; side: number }
  | { op: "close"; side: number }
  | { op: "post"; output: number; isFinal: boolean }
  /** `at` is a row of the current batch, or else names the method. */
  | { op: "reject"; at: number; text: string }
  | { op: "fail"; at: number | string; text: string };

/** Serves one Python node: gives it batches, takes its posts, and answers its calls. */
export class PythonRunner implements NodeRunner {
  private readonly python: Interpreter;
  private readonly frames: AsyncGenerator<Frame<Message>>;
  private readonly sides = new Map<number, AsyncGenerator<Batch>>();
  private readonly readerOf = memoized((table: TableShape) => rowReader(table));
  private readonly builderOf = memoized((table: TableShape) => new BatchBuilder(table));

  constructor(private readonly stage: NodeStage) {
    const { step, run } = stage.context;
    run.onEnd(() => this.python.stop());
    this.python = new Interpreter(step.name, run, (line) => stage.services.log(line));
    this.frames = this.python.frames();
  }

  init(): Promise<void> {
    return this.serve();
  }

  process(batch: Batch, table: TableShape): Promise<void> {
    this.sendBatch(batch, table);
    return this.serve();
  }

  async term(): Promise<void> {
    this.python.send({});
    await this.serve();
    await this.python.finish();
  }

  /** Python sends its posts before each question. */
  flush(): void {}

  private async serve(): Promise<void> {
    for (;;) {
      const { header, body } = (await this.frames.next()).value as Frame<Message>;
      if (header.op === "next" || header.op === "end") return;
      await this.handle(header, body);
    }
  }

  private async handle(message: Exclude<Message, { op: "next" | "end" }>, body: Buffer): Promise<void> {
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
        return batch
          ? this.sendBatch(batch, queueNamed(process, step.sides?.[message.side]).table)
          : python.send({});
      }
      case "close":
        await this.sides.get(message.side)?.return(undefined);
        return undefined;
      case "post": {
        const table = stage.outputs[message.output]?.table as Table;
        const builder = this.builderOf(table);
        for (const row of unmarshal(table, body)) {
          builder.push(row);
          if (builder.length === BATCH_ROWS) stage.put(message.output, builder.take(), message.isFinal);
        }
        return builder.length === 0 ? undefined : stage.put(message.output, builder.take(), message.isFinal);
      }
      case "reject":
        return stage.reject(message.at, message.text);
      case "fail":
        throw stage.failure(message.at, message.text);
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

  private sendBatch(batch: Batch, table: TableShape): void {
    this.python.send({ table: table.name }, marshal(table as Table, rowsOf(this.readerOf(table), batch)));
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
