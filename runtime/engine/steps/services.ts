import { didYouMean, quote } from "../../connect/errors.js";
import { factsOf, parseParam } from "../../connect/params/template.js";
import { exactJson, type JsonValue } from "../../connect/values/json.js";
import { atPlace } from "../../core/check.js";
import { MisuseError } from "../../hosts/typescript/post.js";
import type { StepContext } from "../flow/context.js";
import { isThreaded } from "../sizing.js";
import { awaitedFacts } from "../step-options.js";

/** The facts, signals, parameters and log of a user's node, in whatever language it is written. */
export class NodeServices {
  /** Facts are held until the node pauses, so that no reader starts on a half-finished total. */
  private readonly unsent = new Map<string, string>();
  private readonly known = new Map<string, JsonValue>();
  private readonly openedSides = new Set<number>();

  constructor(private readonly context: StepContext) {}

  setFact(name: string, value: unknown): void {
    const fact = this.declared("setdyn", name, this.context.step.setdyn);
    let json: string;
    try {
      json = exactJson(value);
    } catch (error) {
      throw atPlace(`cannot set the fact ${fact}`, error);
    }
    if ((this.context.flow.board.fact(fact) ?? json) !== json) {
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
      const json = this.unsent.get(fact) ?? this.context.flow.board.fact(fact);
      if (json === undefined) throw new MisuseError(`the fact ${fact} has not been set`);
      return JSON.parse(json) as JsonValue;
    });
  }

  sendFacts(): void {
    for (const [name, json] of this.unsent)
      this.context.flow.board.sendFact(this.context.step.name, name, json);
    this.unsent.clear();
  }

  signal(name: string): void {
    if (isThreaded(this.context.step))
      throw new MisuseError("a node with threads= sends its signals only by ending");
    const signal = this.declared("setsig", name, this.context.step.setsig);
    this.sendFacts();
    this.context.flush();
    this.context.flow.board.signal(this.context.step.name, signal);
  }

  async waitSignals(names: readonly string[]): Promise<void> {
    if (isThreaded(this.context.step))
      throw new MisuseError("a node with threads= waits only at its start; use getsig=");
    this.sendFacts();
    await this.context.waitSignals(names);
  }

  /** Notes that the side input at `index` is about to be read, which it can be only once. */
  openSide(index: number): void {
    if (this.openedSides.has(index)) {
      const name = this.context.ports.sides[index]?.name;
      throw new MisuseError(`the input ${name} can be read only once; keep its rows in the node, from init`);
    }
    this.openedSides.add(index);
    this.sendFacts();
  }

  param(name: string, fallback: JsonValue | undefined): JsonValue {
    const { params } = this.context.flow;
    const value = this.remembered(`\${${name}}`, () => {
      // Without a declaration nothing has waited for the fact, and the result would be down to timing.
      for (const fact of factsOf(parseParam(name))) this.readable(fact);
      return params.find(name) ?? null;
    });
    return value ?? (fallback === undefined ? params.get(name) : fallback);
  }

  log(text: string): void {
    const { run } = this.context.flow;
    run.append(`${this.context.step.name}.log`, run.secrets.conceal(text));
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
