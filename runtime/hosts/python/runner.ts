import { BATCH_BYTES, BATCH_ROWS, splitBatch, type Batch } from "../../batch/batch.js";
import { memoized } from "../../batch/compile.js";
import { packBatch, packedSize } from "../../batch/packing.js";
import { StepError } from "../../connect/errors.js";
import type { JsonValue } from "../../connect/values/json.js";
import { Decimal } from "../../core/decimal.js";
import { PlaypenError } from "../../core/errors.js";
import type { Field, TableShape } from "../../core/table.js";
import { queueNamed, type PythonStep } from "../../engine/process.js";
import { isThreaded } from "../../engine/sizing.js";
import type { NodeRunner, NodeStage } from "../../engine/stages/node.js";
import { postersOf, type Poster } from "../../engine/stages/poster.js";
import { batchOf, type Frame, type FrameFault } from "./frame.js";
import { Interpreter } from "./interpreter.js";
import { pythonName } from "./names.js";

/** What `host.py` asks for, and waits to have answered. */
type Question =
  | { op: "drain" | "sendFacts" | "release" }
  | { op: "open"; side: number }
  | { op: "getFact" | "signal"; name: string }
  | { op: "setFact"; name: string; value: JsonValue }
  | { op: "param"; name: string; fallback: JsonValue[] }
  | { op: "waitSignals"; names: string[] }
  | ({ op: "frame"; output: number; isFinal: boolean } & Frame);

/** Each post is the index of its input row, or -1, and then its changes. */
type Post = { op: "post"; output: number; isFinal: boolean; posts: unknown[] };

type Message =
  | Question
  | { op: "start" }
  /** It is done with `init` or with a batch, and then with `term`. */
  | { op: "next" }
  | { op: "end" }
  | { op: "side"; side: number }
  | { op: "close"; side: number }
  | Post
  /** `at` is a row of the current batch, or else names the method. */
  | { op: "reject"; at: number; text: string }
  | { op: "fail"; at: number | string; text: string };

/** Serves one Python node: gives it batches, takes its posts, and answers its calls. */
export class PythonRunner implements NodeRunner {
  private readonly python: Interpreter;
  private readonly messages: AsyncGenerator<Message>;
  private readonly sides = new Map<number, AsyncGenerator<Batch>>();
  private readonly posters: readonly Poster[];
  private input: { batch: Batch; table: TableShape } | undefined;

  constructor(private readonly stage: NodeStage) {
    const { step, run } = stage.context;
    run.onEnd(() => this.python.stop());
    this.python = new Interpreter(step.name, run, (line) => stage.services.log(line));
    this.messages = this.python.messages();
    this.posters = postersOf(stage);
  }

  async init(): Promise<void> {
    await this.serve();
  }

  async process(
    batch: Batch,
    table: TableShape,
    starts: readonly number[] = [0, batch.length],
  ): Promise<void> {
    this.input = { batch, table };
    // Python sends any field that it has changed in the row itself.
    for (const poster of this.posters) poster.begin({ batch, table, held: [] });
    this.sendBatch(batch, table, starts);
    await this.serve();
  }

  async term(): Promise<void> {
    this.python.send({});
    await this.serve();
    await this.python.finish();
  }

  /** Posts are sent on as they come. */
  flush(): void {}

  private async serve(): Promise<void> {
    for (;;) {
      const message = (await this.messages.next()).value as Message;
      if (message.op === "next" || message.op === "end") return;
      if (message.op === "post") this.post(message);
      else await this.handle(message);
    }
  }

  private post({ output, isFinal, posts }: Post): void {
    const poster = this.posters[output] as Poster;
    const fieldOf = memoized(
      (key: string) => poster.table.fields.find(({ name }) => pythonName(name) === key) as Field,
    );
    poster.mark = isFinal ? undefined : 0;
    for (let at = 0; at < posts.length; at += 2) {
      const [index, given] = [posts[at] as number, posts[at + 1] as Record<string, unknown>];
      const changes: Record<string, unknown> = {};
      for (const key in given) changes[fieldOf(key).name] = valueOf(fieldOf(key), given[key]);
      poster.post(changes, index < 0 ? undefined : { index, row: changes, original: changes });
    }
    poster.flush();
  }

  private async handle(message: Exclude<Message, { op: "next" | "end" | "post" }>): Promise<void> {
    const { stage, python } = this;
    const { step, process, instance, run } = stage.context;
    const tablesOf = (queues: readonly string[] = []): TableShape[] =>
      queues.map((queue) => queueNamed(process, queue).table);
    switch (message.op) {
      case "start":
        return python.send({
          rejects: stage.rejects,
          isThreaded: isThreaded(step),
          thread: instance,
          seed: run.job.seed,
          by: step.grouping?.by.map(pythonName) ?? [],
          hasInput: Boolean(step.input?.length),
          takesTables: (step as PythonStep).takesTables ?? false,
          whole: step.grouping?.by.length === 0 ? tablesOf(step.input)[0]?.name : null,
          sides: tablesOf(step.sides).map(({ name }) => name),
          outputs: tablesOf(step.outputs).map(({ name }) => name),
          names: Object.fromEntries(
            [step.input, step.sides, step.outputs]
              .flatMap(tablesOf)
              .map(({ name, fields }) => [name, fields.map((field) => field.name)]),
          ),
          sources: run.settings.code?.python ?? null,
        });
      case "side": {
        const batch = (await this.sides.get(message.side)?.next())?.value as Batch | undefined;
        const { table } = queueNamed(process, step.sides?.[message.side]);
        return batch ? this.sendBatch(batch, table) : python.send({});
      }
      case "close":
        await this.sides.get(message.side)?.return(undefined);
        return undefined;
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

  private async postFrame(frame: Extract<Question, { op: "frame" }>): Promise<FrameFault | undefined> {
    const batch = batchOf(frame, (this.posters[frame.output] as Poster).table, this.input);
    if ("message" in batch) return batch;
    for (const part of splitBatch(batch, BATCH_ROWS, () => 2 * BATCH_BYTES))
      this.stage.put(frame.output, part, frame.isFinal);
    await this.stage.services.drain();
    return undefined;
  }

  private sendBatch(batch: Batch, { name }: TableShape, starts?: readonly number[]): void {
    const bytes = new Uint8Array(packedSize(batch));
    this.python.send({ table: name, starts, sizes: packBatch(batch, bytes, 0).sizes }, bytes);
  }

  private answer(question: Question): unknown {
    const { services } = this.stage;
    switch (question.op) {
      case "drain":
        return services.drain();
      case "frame":
        return this.postFrame(question);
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

/** A value as `values.py` has spelt it. */
function valueOf({ type }: Field, value: unknown): unknown {
  if (Array.isArray(value)) return value.map(Number);
  if (typeof value !== "string") return value;
  if (type === "decimal") return Decimal.from(value);
  return type === "int" ? BigInt(value) : type === "num" ? Number(value) : value;
}
