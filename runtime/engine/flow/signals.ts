import { didYouMean } from "../../connect/errors.js";
import { list, PlaypenError, quote } from "../../core/errors.js";
import type { Step } from "../process.js";
import type { Scheduler, Wait } from "./scheduler.js";

/** The signals and facts of a run. Their names match without regard to case. */
export class Signals {
  /** For each signal, the steps that have yet to send it. */
  private readonly senders = new Map<string, Set<string>>();
  private readonly facts = new Map<string, { sender: string; json?: string }>();

  constructor(
    steps: readonly Step[],
    private readonly scheduler: Scheduler,
  ) {
    for (const step of steps) {
      for (const signal of step.setsig ?? []) {
        const key = signal.toLowerCase();
        this.senders.set(key, (this.senders.get(key) ?? new Set()).add(step.name));
      }
      for (const fact of step.setdyn ?? []) this.facts.set(fact.toLowerCase(), { sender: step.name });
    }
  }

  signal(step: string, name: string): void {
    this.senders.get(name.toLowerCase())?.delete(step);
    this.scheduler.notify();
  }

  /** A wait that ends when every sender has sent the signal. */
  signalWait(name: string): Wait {
    const senders = this.senders.get(name.toLowerCase());
    if (senders === undefined) {
      throw new PlaypenError(
        `nothing in this process sends the signal ${quote(name)}${didYouMean(name, this.senders.keys())}`,
      );
    }
    return {
      what: `the signal ${name} from ${list(senders)}`,
      ready: () => senders.size === 0,
      holders: () => senders,
    };
  }

  /** The fact as JSON, once it has been sent. */
  fact(name: string): string | undefined {
    return this.facts.get(name.toLowerCase())?.json;
  }

  sendFact(sender: string, name: string, json: string): void {
    this.facts.set(name.toLowerCase(), { sender, json });
    this.scheduler.notify();
  }

  senderOf(fact: string): string {
    return this.facts.get(fact.toLowerCase())?.sender ?? "";
  }

  /** A wait that ends when the fact is sent, or its sender has ended without it. */
  factWait(name: string): Wait {
    const sender = this.senderOf(name);
    return {
      what: `the fact ${name} from ${sender}`,
      ready: () => this.fact(name) !== undefined || this.scheduler.hasEnded(sender),
      holders: () => [sender],
    };
  }
}
