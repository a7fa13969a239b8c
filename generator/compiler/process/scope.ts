import { didYouMean, quote } from "../../../runtime/entries/basics.js";
import type { Diagnostics, Word } from "../diagnostics.js";
import type { Schema, TableDef } from "../schema/model.js";
import type { QueueDef, QueueUse } from "./model.js";

/** The queues that the statements of a process, or of one subprocess, can name. */
export class Scope {
  private readonly queues = new Map<TableDef, QueueDef>();

  constructor(
    readonly schema: Schema,
    private readonly diagnostics: Diagnostics,
    /** The names of the subprocesses that this one is inside, and its own. */
    readonly path: readonly string[] = [],
    private readonly unknownNames: string[] = [],
  ) {}

  /** Whether every queue that the process names has been found. */
  get isSound(): boolean {
    return this.unknownNames.length === 0;
  }

  /** Finds the queue that a word names, or reports that there is none. */
  use({ text, place }: Word): QueueUse | undefined {
    const table = this.schema.tables.get(text);
    if (table === undefined) {
      const hint = didYouMean(text, this.schema.tables.names()) || "; each queue is a table in tables.csv";
      this.diagnostics.error("unknown-table", place, `unknown queue ${quote(text)}${hint}`);
      this.unknownNames.push(text);
      return undefined;
    }
    const queue = this.queues.get(table) ?? { name: [...this.path, table.name].join("."), table };
    this.queues.set(table, queue);
    return { queue, place };
  }

  /** Finds several queues, each of which may be named only once. */
  useAll(words: readonly Word[]): QueueUse[] {
    const uses = words.flatMap((word) => this.use(word) ?? []);
    for (const [at, { queue, place }] of uses.entries()) {
      if (uses.findIndex((use) => use.queue === queue) < at)
        this.diagnostics.error("duplicate", place, `the queue ${queue.table.name} is listed twice`);
    }
    return uses;
  }

  /** The scope of a subprocess, which shares only these queues with this one. */
  inner(name: string, shared: readonly QueueUse[]): Scope {
    const scope = new Scope(this.schema, this.diagnostics, [...this.path, name], this.unknownNames);
    for (const { queue } of shared) scope.queues.set(queue.table, queue);
    return scope;
  }
}
