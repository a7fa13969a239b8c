import type { Batch } from "../../batch/batch.js";
import { readFrames } from "../../batch/frames.js";
import { didYouMean } from "../../connect/errors.js";
import { factsOf, parseParam } from "../../connect/params/template.js";
import { exactJson, type JsonValue } from "../../connect/values/json.js";
import { atPlace, quote } from "../../core/errors.js";
import { MisuseError } from "../failure.js";
import { isThreaded } from "../sizing.js";
import { awaitedFacts } from "../step-options.js";
import { factIn } from "./messages.js";
import type { StageContext } from "./stage.js";

/** The side inputs, facts, signals, parameters and log of a user's node, in whatever language it is written. */
export class NodeServices {
  /** Facts are held until the node pauses, so that no reader starts on a half-finished total. */
  private readonly unsent = new Map<string, string>();
  private readonly known = new Map<string, JsonValue>();
  private readonly defaults = new Map<string, JsonValue>();
  private readonly openedSides = new Set<number>();

  constructor(
    private readonly context: StageContext,
    /** Sends on what the node has posted. Rows kept back while it waits might be the very ones that would end the wait. */
    private readonly flush: () => void,
  ) {}

  setFact(name: string, value: unknown): void {
    const fact = this.declared("setdyn", name, this.context.step.setdyn);
    let json: string;
    try {
      json = exactJson(value);
    } catch (error) {
      throw atPlace(`cannot set the fact ${fact}`, error);
    }
    if ((this.sent(fact) ?? json) !== json) {
      throw new MisuseError(
        `the fact ${fact} has been sent and cannot change; set it only when its value is final`,
      );
    }
    this.unsent.set(fact, json);
    this.known.clear();
  }

  getFact(name: string): JsonValue {
    return this.remembered(name, () => {
      const fact = this.readable(name);
      const json = this.unsent.get(fact) ?? this.sent(fact);
      if (json === undefined) throw new MisuseError(`the fact ${fact} has not been set`);
      return JSON.parse(json) as JsonValue;
    });
  }

  sendFacts(): void {
    for (const [name, json] of this.unsent) this.context.peers?.sendFact(name, json);
    this.unsent.clear();
  }

  signal(name: string): void {
    if (isThreaded(this.context.step))
      throw new MisuseError("a node with threads= sends its signals only by ending");
    const signal = this.declared("setsig", name, this.context.step.setsig);
    this.sendFacts();
    this.flush();
    this.context.peers?.signal(signal);
  }

  async waitSignals(names: readonly string[]): Promise<void> {
    if (isThreaded(this.context.step))
      throw new MisuseError("a node with threads= waits only at its start; use getsig=");
    this.sendFacts();
    this.flush();
    await this.context.idle(this.context.peers?.waitSignals(names) ?? Promise.resolve());
  }

  /** The node's own `drain`. In a `threads=` node the next stages take their rows between calls. */
  async drain(): Promise<void> {
    this.flush();
    if (!isThreaded(this.context.step)) await this.context.drain();
  }

  /** The batches of the side input at `index`, which can be read only once. */
  side(index: number): AsyncGenerator<Batch> {
    if (this.openedSides.has(index)) {
      const name = this.context.step.sides?.[index];
      throw new MisuseError(`the input ${name} can be read only once; keep its rows in the node, from init`);
    }
    this.openedSides.add(index);
    this.sendFacts();
    return this.readSide(index);
  }

  param(name: string, fallback: JsonValue | undefined): JsonValue {
    const { params } = this.context;
    const value = this.remembered(`\${${name}}`, () => {
      // Without a declaration nothing has waited for the fact, and the result would be down to timing.
      for (const fact of factsOf(parseParam(name))) this.readable(fact);
      return params.find(name) ?? null;
    });
    if (value !== null) return value;
    // The record has each default, and nearly every call has the same as the one before.
    const last = this.defaults.get(name);
    if (fallback === undefined || last === undefined || (last !== fallback && typeof fallback !== "object"))
      this.defaults.set(name, params.get(name, fallback));
    return fallback ?? null;
  }

  log(text: string): void {
    const { run, step } = this.context;
    void this.context.send({ kind: "log", step: step.name, line: run.secrets.conceal(text) });
  }

  private async *readSide(index: number): AsyncGenerator<Batch, void> {
    const { context } = this;
    if (context.peers === undefined)
      return yield* readFrames(context.setup.sides[context.step.sides?.[index] ?? ""] ?? "");
    const side = context.peers.side(index)[Symbol.asyncIterator]();
    try {
      for (;;) {
        this.flush();
        const next = await context.idle(side.next());
        if (next.done) return;
        yield next.value.batch;
      }
    } finally {
      await side.return?.();
    }
  }

  /** A fact as JSON, once it has been sent. */
  private sent(fact: string): string | undefined {
    return this.context.peers?.fact(fact) ?? factIn(this.context.setup, fact);
  }

  private remembered(key: string, read: () => JsonValue): JsonValue {
    if (!this.known.has(key)) this.known.set(key, read());
    return this.known.get(key) ?? null;
  }

  private readable(fact: string): string {
    const { step } = this.context;
    return this.declared("getdyn", fact, [...(step.setdyn ?? []), ...awaitedFacts(step)]);
  }

  private declared(option: string, name: string, names: readonly string[] = []): string {
    const found = names.find((known) => known.toLowerCase() === name.toLowerCase());
    if (found !== undefined) return found;
    throw new MisuseError(
      `the node's statement does not declare ${quote(name)} with ${option}=${didYouMean(name, names)}`,
    );
  }
}
