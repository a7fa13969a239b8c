import { StepError } from "../../connect/errors.js";
import { writeOnce, type Writer } from "../../connect/format.js";
import { grouped } from "../../core/errors.js";
import type { RowRef, StepEvent } from "../stages/messages.js";
import { addRejected, addTraced } from "../trace/collect.js";
import type { Flow } from "./flow.js";
import type { Reject } from "./rejects.js";
import { Stopped } from "./scheduler.js";
import type { StepContext } from "./step-context.js";

/** What the run's own thread keeps for one step of a segment. */
export interface Account {
  readonly context: StepContext;
  readonly reject: Reject | undefined;
  readonly writer: Writer | undefined;
}

/** Carries out a segment's events, in the order of its input: it counts, numbers rows, fills queues and writes. */
export class Recorder {
  /** For each step, the queue of the batch that it has last received, and how many rows of that came before. */
  private readonly current = new Map<string, { queue: string; before: number }>();
  private readonly seen = new Map<string, number>();

  constructor(
    private readonly flow: Flow,
    private readonly accounts: ReadonlyMap<string, Account>,
  ) {}

  apply(event: StepEvent): void | Promise<void> {
    const { run, scheduler, queues } = this.flow;
    const [{ step }, { trace }] = [event, run.state];
    const { context, reject, writer } = this.accounts.get(step) as Account;
    const { record, gauge } = context;
    switch (event.kind) {
      case "read": {
        const input = this.flow.inputs.get(step)?.[event.file];
        if (input !== undefined) input.rows = (input.rows ?? 0) + event.rows + event.bad;
        record.rowsIn += event.rows + event.skipped;
        record.skipped += event.skipped;
        gauge.done += event.weight;
        break;
      }
      case "received": {
        const before = this.seen.get(`${step} ${event.queue}`) ?? 0;
        this.seen.set(`${step} ${event.queue}`, before + event.rows);
        this.current.set(step, { queue: event.queue, before });
        record.rowsIn += event.rows;
        if (context.input === undefined) gauge.total = gauge.done += event.rows;
        break;
      }
      case "filtered":
        record.filtered += event.rows;
        break;
      case "sent":
        if (scheduler.isStopped) throw new Stopped();
        record.rowsOut += event.rows;
        run.countRows(event.queue, event.rows);
        if (event.keys !== undefined) this.flow.keys.add(event.queue, step, event.keys);
        if (event.exit === undefined) break;
        queues.get(event.queue)?.put(event.exit);
        return scheduler.notify();
      case "output":
        record.rowsOut += event.rows.length;
        return writer && writeOnce(writer, event.rows);
      case "reject": {
        const [{ reason, watched }, place] = [event, this.placeOf(step, event.row)];
        if (trace && watched)
          addRejected(trace, step, watched, { place, reason: run.secrets.conceal(reason) });
        reject?.(reason, place, event.values);
        if (context.step.kind === "in") record.rowsIn++;
        break;
      }
      case "traced":
        return trace && addTraced(trace, event);
      case "log":
        return run.append(`${step}.log`, event.line);
      case "time":
        record.seconds += event.seconds;
        break;
      case "failure":
        throw this.failure(step, event.message, event.row);
    }
  }

  /** A failure's error, with the place of its row if it has one. */
  failure(step: string, message: string, row: RowRef | undefined): StepError {
    return new StepError(
      step,
      row ? `node ${step} failed on ${this.placeOf(step, row)}: ${message}` : message,
    );
  }

  /** Names a row by its number among its queue's rows, and its place in a source. */
  private placeOf(step: string, { index, key, source = "", place = 0 }: RowRef): string {
    if (key !== undefined) return `the group ${key} of ${this.current.get(step)?.queue}`;
    const origin = this.flow.sources.get(source)?.place(place);
    if (index === undefined) return origin ?? "";
    const { queue = "", before = 0 } = this.current.get(step) ?? {};
    return `row ${grouped(before + index + 1)} of ${queue}${origin === undefined ? "" : ` (${origin})`}`;
  }
}
