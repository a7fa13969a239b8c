import type { JsonValue } from "../../connect/values/json.js";
import { Random, type RandomKey } from "./random.js";

/** The rows of one key, of which there is at least one. */
export type Group<Row> = [Row, ...Row[]];

/** What `post` may be given. Names that every object has, such as `constructor`, are left to `Exact`. */
export type Changes<Row> = {
  readonly [Name in keyof Row]?: Name extends keyof typeof Object.prototype ? unknown : Row[Name];
};

/** Refuses a field that the row lacks, even where it comes through a variable or a spread. */
type Exact<Given, Row> = {
  readonly [Name in keyof Given]: Name extends keyof Row ? Row[Name] : NoSuchField<Name, Row>;
};

/** The type that a misspelt field is held against, so that the compiler's message says why. */
interface NoSuchField<Name, Row> {
  readonly noSuchField: [Name, Row];
}

/** An output that every required field can be copied to. */
export interface Output<Row> {
  /** Sends a new row. A field left out is copied from the input row, or is missing if the input lacks it. */
  post<const Given extends Changes<Row>>(changes?: Given & Exact<Given, Row>): void;
}

/** An output whose `Needed` fields are required and cannot be copied. */
export interface OutputNeeding<Row, Needed extends keyof Row> {
  /** Sends a new row. A field left out is copied from the input row, or is missing if the input lacks it. */
  post<const Given extends Changes<Row> & Pick<Row, Needed>>(changes: Given & Exact<Given, Row>): void;
}

/** An output of a node that takes groups. `Needed` fields cannot be copied from a row, nor `Ungrouped` ones from the key. */
export interface GroupOutput<Row, Input, Needed extends keyof Row, Ungrouped extends keyof Row> {
  /** Sends a new row. A field left out is copied from `row`, or is missing if the input lacks it. */
  post<const Given extends Changes<Row> & Pick<Row, Needed>>(
    changes: Given & Exact<Given, Row>,
    row: Input,
  ): void;
  /** Sends a new row with the group's key. It must give every other field that the input has. */
  post<const Given extends Changes<Row> & Pick<Row, Needed | Ungrouped>>(
    changes: Given & Exact<Given, Row>,
  ): void;
}

/** The types that a generated `BaseNode` fills in. */
export interface NodeTypes {
  readonly input: object;
  readonly in: object;
  readonly out: object;
  readonly setsig: string;
  readonly getsig: string;
  readonly setdyn: string;
  readonly getdyn: string;
}

/** The dynamic facts that a node may set and get. */
export interface Facts<Settable extends string, Gettable extends string> {
  /** Sets a fact that the statement declares with `setdyn`. */
  set(name: Settable, value: JsonValue): void;
  /** Gets a fact that the statement declares with `getdyn` or `setdyn`. */
  get(name: Gettable | Settable): JsonValue;
}

/** What the running process lends to a node. */
export interface NodeHost {
  readonly in: object;
  readonly out: object;
  readonly facts: Facts<string, string>;
  signal(name: string): void;
  waitSignals(names: readonly string[]): Promise<void>;
  drain(): Promise<void>;
  param(name: string, fallback: JsonValue | undefined): JsonValue;
  log(values: readonly unknown[]): void;
  random(key: readonly unknown[]): Random;
}

/** A user's node class. */
export interface NodeClass {
  new (): Pick<BaseOfNodes<NodeTypes>, "init" | "term">;
}

let nextHost: NodeHost | undefined;

/** Makes a node. The host goes round the constructor, so that a user's class need not pass it on. */
export function createNode(type: NodeClass, host: NodeHost): InstanceType<NodeClass> {
  nextHost = host;
  try {
    return new type();
  } finally {
    nextHost = undefined;
  }
}

/** What every node has. Calls to its methods never overlap. */
export abstract class BaseOfNodes<Types extends NodeTypes> {
  /** The inputs after the first. Each can be read once, with `for await`. */
  protected readonly in: Types["in"];
  /** The outputs. */
  protected readonly out: Types["out"];
  /** Values that nodes pass to each other. */
  protected readonly facts: Facts<Types["setdyn"], Types["getdyn"]>;
  readonly #host: NodeHost;

  constructor() {
    if (nextHost === undefined) throw new TypeError("a node is made by its process, not with new");
    this.#host = nextHost;
    this.in = nextHost.in;
    this.out = nextHost.out;
    this.facts = nextHost.facts;
  }

  /** Runs once, before the first row. */
  init(): void | Promise<void> {}

  /** Runs once, after the last row. */
  term(): void | Promise<void> {}

  /** Lets readers catch up. Without it, a long run of posts goes through a file on disk. */
  protected drain(): Promise<void> {
    return this.#host.drain();
  }

  /** Sends a `setsig` signal now, instead of when the node ends. */
  protected signal(name: Types["setsig"]): void {
    this.#host.signal(name);
  }

  /** Waits for signals. An output's name is its signal. */
  protected waitSignals(...names: Array<Types["getsig"]>): Promise<void> {
    return this.#host.waitSignals(names);
  }

  /** Reads a parameter. One that is not set stops the run, unless there is a fallback. */
  protected param(name: `${"var" | "env"}.${string}` | "run.id", fallback?: string): string;
  protected param(name: `${"opt" | "dyn"}.${string}`, fallback?: JsonValue): JsonValue;
  /** A name that is joined with `+` is typed as a `var` or an `env`. For the others, use a template literal. */
  protected param<Name extends string>(name: string extends Name ? Name : never, fallback?: string): string;
  protected param(name: string, fallback?: JsonValue): JsonValue {
    return this.#host.param(name, fallback);
  }

  /** Random numbers that depend only on this node's name, the key and `system.seed`. */
  protected random(...key: readonly RandomKey[]): Random {
    return this.#host.random(key);
  }

  /** Writes a line to `_run/<node>.log`. Takes what `console.log` takes. */
  protected log(...values: unknown[]): void {
    this.#host.log(values);
  }
}

/** The base of a node that takes rows. Override `init`, `worker` and `term`. */
export abstract class Node<Types extends NodeTypes> extends BaseOfNodes<Types> {
  /** Runs for each row of the first input. */
  worker(_input: Types["input"]): void | Promise<void> {}
}

/** The base of a node with `by=`. Override `init`, `group` and `term`. */
export abstract class GroupNode<Types extends NodeTypes> extends BaseOfNodes<Types> {
  /** Is never called. */
  declare worker?: "a node with by= has group(rows) in place of worker";

  /** Runs for each key, with all its rows. */
  abstract group(rows: Group<Types["input"]>): void | Promise<void>;
}
