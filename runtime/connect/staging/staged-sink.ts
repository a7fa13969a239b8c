import type { Context, Sink } from "../connector.js";
import type { FileWriting } from "../files/file-kind.js";
import { LocalTarget } from "../files/local-bytes.js";

/** A file or an object whose bytes are written to local disk first. */
export interface StagedBytes extends Omit<Sink, "stage" | "part"> {
  readonly bytes: LocalTarget;
}

/** Joins a format's writer to the store that its bytes are for. */
export function stagedSink(store: StagedBytes, writing: FileWriting, run: Context): Sink {
  const { name, identity, target } = store;
  const { part } = writing;
  if (part === undefined) {
    return {
      name,
      identity,
      target,
      stage: () => writing.open(store.bytes),
      prepare: () => store.prepare(),
      change: () => store.change(),
      abort: () => store.abort(),
    };
  }
  // The outputs that fill one file share the first one's store, and whichever comes first does each step.
  const file = run.shared(`parts of ${identity}`, () => {
    const parts: Array<{ name: string; path: string }> = [];
    return {
      store,
      parts,
      prepare: once(() => writing.join(parts, store.bytes).then(() => store.prepare())),
      change: once(() => store.change()),
    };
  });
  const bytes = new LocalTarget(run.newPath("part"), name);
  file.parts.push({ name: part, path: bytes.path });
  return {
    name,
    identity,
    target,
    part,
    stage: () => writing.open(bytes),
    prepare: file.prepare,
    change: file.change,
    async abort(): Promise<void> {
      bytes.release();
      await file.store.abort();
    },
  };
}

/** A function that does its work on the first call, and gives that same result to every other. */
function once<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => (result ??= work());
}
