import type { Context, KeptRows, Sink } from "../connector.js";
import type { FileWriting } from "../files/file-kind.js";
import { LocalTarget } from "../files/local-bytes.js";

/** A file or an object whose bytes are written to local disk first. */
export interface StagedBytes extends Pick<
  Sink,
  "name" | "identity" | "target" | "prepare" | "change" | "abort"
> {
  readonly bytes: LocalTarget;
  /** Where `prepare` moves those, if it does. */
  readonly movedTo?: string;
  /** Whether they are only the end of their target. */
  readonly appends?: boolean;
  /** Hears how many rows they have, if they were written by an earlier run. */
  adopted?(rows: number): void;
}

/** Joins a format's writer to the store that its bytes are for. */
export function stagedSink(own: StagedBytes, writing: FileWriting, run: Context): Sink {
  const { name, identity, target } = own;
  const { part } = writing;
  // The outputs that fill one file share the first one's store, and whichever comes first does each step.
  const whole = (): WholeFile => new WholeFile(own, writing, run);
  const file = part === undefined ? whole() : run.shared(`parts of ${identity}`, whole);
  const { store } = file;
  const bytes = part === undefined ? store.bytes : new LocalTarget(run.newPath("part"), name).hashFor(run);
  if (part !== undefined) file.parts.push({ name: part, path: bytes.path });
  return {
    name,
    identity,
    target,
    ...(part !== undefined && { part }),
    stage: () => writing.open(bytes),
    keep: (): KeptRows => ({
      paths: [bytes.path, ...(bytes === store.bytes && store.movedTo ? [store.movedTo] : [])],
      sha256: bytes.digest?.sha256,
    }),
    async adopt({ paths, sha256 }, rows): Promise<void> {
      await bytes.adopt(paths, sha256);
      store.adopted?.(rows);
    },
    complete: file.complete,
    digest: () => (store.appends ? undefined : store.bytes.digest),
    prepare: file.prepare,
    change: file.change,
    async abort(): Promise<void> {
      bytes.release();
      await store.abort();
    },
  };
}

/** A file that one output writes, or that several write a part of each. Each of its steps is done once. */
class WholeFile {
  readonly parts: Array<{ name: string; path: string }> = [];

  readonly complete = once(async () => {
    if (this.parts.length > 0) await this.writing.join(this.parts, this.store.bytes);
    return this.store.bytes.path;
  });
  readonly prepare = once(() => this.complete().then(() => this.store.prepare()));
  readonly change = once(() => this.store.change());

  constructor(
    readonly store: StagedBytes,
    private readonly writing: FileWriting,
    run: Context,
  ) {
    store.bytes.hashFor(run);
  }
}

/** A function that does its work on the first call, and gives that same result to every other. */
function once<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => (result ??= work());
}
