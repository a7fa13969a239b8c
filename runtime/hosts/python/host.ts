import type { Batch } from "../../batch/batch.js";
import { PlaypenError } from "../../connect/errors.js";
import type { JsonValue } from "../../connect/values/json.js";
import { marshal, unmarshal } from "../../core/wire/marshal.js";
import { StepError } from "../../engine/failure.js";
import type { StepContext } from "../../engine/flow/context.js";
import type { Outlet } from "../../engine/flow/outlet.js";
import type { PythonStep } from "../../engine/process.js";
import { isThreaded } from "../../engine/sizing.js";
import { firstInput, type WorkerRows } from "../../engine/steps/first-input.js";
import type { Work } from "../../engine/steps/plan.js";
import type { Reject } from "../../engine/steps/rejects.js";
import { NodeServices } from "../../engine/steps/services.js";
import { Interpreter } from "./interpreter.js";

/** What `host.py` asks for, and waits to have answered. */
type Question =
  | { op: "drain" | "sendFacts" }
  | { op: "open"; side: number }
  | { op: "getFact" | "signal"; name: string }
  | { op: "setFact"; name: string; value: JsonValue }
  | { op: "param"; name: string; fallback: JsonValue[] }
  | { op: "waitSignals"; names: string[] };

type Message =
  | Question
  | { op: "start" }
  | { op: "end" }
  /** The next batch of the first input. A `peek` takes one only if it is there already. */
  | { op: "next" | "peek" }
  | { op: "side"; side: number }
  | { op: "close"; side: number }
  | { op: "post"; output: number }
  /** `at` is a row of the numbered batch, by its index, or else names the method. */
  | { op: "reject"; batch: number; at: number; text: string }
  | { op: "fail"; batch: number; at: number | string; text: string };

/** Plans a Python node. */
export function planPython(context: StepContext<PythonStep>): Work {
  return () => new PythonRunner(context).run();
}

/** Serves one Python node: gives it batches, takes its posts, and answers its calls. */
class PythonRunner {
  private readonly services: NodeServices;
  private readonly reject: Reject | undefined;
  private readonly python: Interpreter;
  private readonly input: AsyncGenerator<WorkerRows>;
  private readonly sides: Array<AsyncGenerator<Batch>>;
  /** The batch that Python is working on, and the one after it, by number. */
  private readonly sent = new Map<number, WorkerRows>();
  private sentCount = 0;

  constructor(private readonly context: StepContext<PythonStep>) {
    const { step, flow, ports } = context;
    this.services = new NodeServices(context);
    this.reject = context.rejecter();
    this.input = firstInput(context);
    this.sides = ports.sides.map((inbox) => context.read(inbox));
    flow.run.onEnd(() => this.python.stop());
    this.python = new Interpreter(step.name, flow.run, (line) => this.services.log(line));
  }

  async run(): Promise<void> {
    for await (const { header, body } of this.python.frames<Message>()) {
      if (header.op === "end") break;
      await this.handle(header, body);
    }
    await this.python.finish();
  }

  private async handle(message: Exclude<Message, { op: "end" }>, body: Buffer): Promise<void> {
    switch (message.op) {
      case "start":
        return this.python.send({
          rejects: this.reject !== undefined,
          isThreaded: isThreaded(this.context.step),
          thread: this.context.instance ?? 0,
          sources: this.context.flow.run.settings.code?.python ?? null,
        });
      case "next":
      case "peek":
        return this.sendInput(message.op === "next");
      case "side":
        return this.sendSide(message.side);
      case "close":
        await this.sides[message.side]?.return(undefined);
        return undefined;
      case "post": {
        const outlet = this.context.outlets[message.output] as Outlet;
        for (const row of unmarshal(outlet.table, body)) outlet.push(row);
        return undefined;
      }
      case "reject": {
        const input = this.sent.get(message.batch) as WorkerRows;
        return this.reject?.(message.text, input.place(message.at), input.rows[message.at]);
      }
      case "fail": {
        const when =
          typeof message.at === "number"
            ? `on ${this.sent.get(message.batch)?.place(message.at)}`
            : message.at;
        const { name } = this.context.step;
        throw new StepError(name, `node ${name} failed ${when}: ${message.text}`);
      }
      default:
        try {
          return this.python.send({ value: await this.answer(message) });
        } catch (error) {
          // Raised in Python, a mistake gets the user's line.
          if (!(error instanceof PlaypenError) || error instanceof StepError) throw error;
          return this.python.send({ error: error.message });
        }
    }
  }

  private async sendInput(mayWait: boolean): Promise<void> {
    await this.context.drain();
    const isThere = this.context.ports.input?.isEmpty === false;
    const input =
      mayWait || isThere ? ((await this.input.next()).value as WorkerRows | undefined) : undefined;
    if (input === undefined) return this.python.send({});
    this.sent.set(++this.sentCount, input);
    this.sent.delete(this.sentCount - 2);
    const { table } = input.batch.queue;
    return this.python.send({ table: table.name, batch: this.sentCount }, marshal(table, input.rows));
  }

  private async sendSide(side: number): Promise<void> {
    const batch = (await this.sides[side]?.next())?.value as Batch | undefined;
    if (batch === undefined) return this.python.send({});
    return this.python.send({ table: batch.queue.table.name }, marshal(batch.queue.table, batch.rows));
  }

  private answer(question: Question): unknown {
    const { services } = this;
    switch (question.op) {
      case "drain":
        return this.context.drain();
      case "sendFacts":
        return services.sendFacts();
      case "open":
        return services.openSide(question.side);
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
