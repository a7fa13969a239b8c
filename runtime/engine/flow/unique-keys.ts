import type { Batch } from "../../batch/batch.js";
import type { Source } from "../../connect/connector.js";
import { StepError } from "../../connect/errors.js";
import { grouped } from "../../core/errors.js";
import { queueNamed, type Process, type Step } from "../process.js";
import type { Run } from "../run/run.js";
import { KeyCheck, type KeyedRow } from "./key-check.js";

/** Two rows of a queue have one key. */
export class RepeatedKeyError extends StepError {}

/** Holds each queue of a run to its table's key, whichever steps write it. */
export class UniqueKeys {
  private readonly checks = new Map<string, KeyCheck>();
  private readonly ended = new Set<Step>();

  constructor(
    private readonly process: Process,
    private readonly run: Run,
    private readonly sources: ReadonlyMap<string, Source>,
  ) {}

  /** Takes the keys of rows that a step has sent. It may throw for a repeat. */
  add(queue: string, step: string, keys: Batch): void {
    this.refuse(queue, (this.checks.get(queue) ?? this.open(queue)).add(step, keys));
  }

  /** Throws for any repeat in the queues of which a step was the last writer at work. */
  end(step: Step): void {
    this.ended.add(step);
    for (const [queue, check] of this.checks) {
      if (this.process.steps.some((each) => each.outputs?.includes(queue) && !this.ended.has(each))) continue;
      this.refuse(queue, check.firstRepeat());
      check.close();
      this.checks.delete(queue);
    }
  }

  private open(queue: string): KeyCheck {
    const check = new KeyCheck(queueNamed(this.process, queue).table, this.run.newPath("keys"));
    this.run.onEnd(() => check.close());
    this.checks.set(queue, check);
    return check;
  }

  private refuse(queue: string, repeat: readonly [KeyedRow, KeyedRow] | undefined): void {
    if (repeat === undefined) return;
    const [first, second] = repeat.map(
      ({ step, place = 0, number }) =>
        this.sources.get(step)?.place(place) ?? `row ${grouped(number)}, from ${step}`,
    );
    const { step, key } = repeat[1];
    throw new RepeatedKeyError(
      step,
      `${step}: the key ${key} is in ${queue} twice: at ${first}, and at ${second}`,
    );
  }
}
