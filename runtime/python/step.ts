import { PlaypenError } from "../errors.js";
import type { Batch } from "../flow/batch.js";
import type { StepContext } from "../flow/context.js";
import type { Outlet } from "../flow/outlet.js";
import type { PythonStep } from "../flow/process.js";
import type { Work } from "../flow/run-flow.js";
import { StepError } from "../steps/failure.js";
import { firstInput, type WorkerRows } from "../steps/first-input.js";
import { expandOptions, parseOptions } from "../steps/options.js";
import { rejecterOf, rejectOptions, type Reject } from "../steps/rejects.js";
import { NodeServices } from "../steps/services.js";
import type { JsonValue } from "../values/json.js";
import { marshal, unmarshal } from "../wire/batch.js";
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
  | { op: "next"; side: number | null }
  | { op: "close"; side: number }
  | { op: "post"; output: number }
  /** `at` is a row of the last batch, by its index, or else names the method. */
  | { op: "reject"; at: number; text: string }
  | { op: "fail"; at: number | string; text: string };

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
  private current: WorkerRows | undefined;

  constructor(private readonly context: StepContext<PythonStep>) {
    const { step, flow, ports } = context;
    this.services = new NodeServices(context);
    this.reject = rejecterOf(context, parseOptions(rejectOptions, expandOptions(context)));
    this.input = firstInput(context);
    this.sides = ports.sides.map((inbox) => context.read(inbox));
    this.python = new Interpreter(step.name, flow.run, (line) => this.services.log(line));
    flow.run.onEnd(() => this.python.stop());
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
        return this.python.send({ rejects: this.reject !== undefined });
      case "next":
        return this.sendRows(message.side);
      case "close":
        return void (await this.sides[message.side]?.return(undefined));
      case "post": {
        const outlet = this.context.outlets[message.output] as Outlet;
        for (const row of unmarshal(outlet.table, body)) outlet.push(row);
        return undefined;
      }
      case "reject":
        return this.reject?.(
          message.text,
          this.current?.place(message.at) ?? "",
          this.current?.rows[message.at],
        );
      case "fail": {
        const when = typeof message.at === "number" ? `on ${this.current?.place(message.at)}` : message.at;
        throw new StepError(`node ${this.context.step.name} failed ${when}: ${message.text}`);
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

  private async sendRows(side: number | null): Promise<void> {
    await this.context.drain();
    if (side === null) this.current = (await this.input.next()).value as WorkerRows | undefined;
    const batch =
      side === null ? this.current?.batch : ((await this.sides[side]?.next())?.value as Batch | undefined);
    if (batch === undefined) return this.python.send({});
    const { table } = batch.queue;
    return this.python.send(
      { table: table.name },
      marshal(table, (side === null ? this.current : batch)?.rows ?? []),
    );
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
