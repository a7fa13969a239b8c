import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Feed } from "../../runtime/entries/supervisor.js";
import { LOCK, type Sources } from "../compiler/sources.js";
import type { DiskView } from "../project/disk-view.js";
import { readNote, writeNote } from "../project/notes.js";
import type { NodeStub } from "../project/stubs.js";
import type { Drawing } from "../tools/pages/drawing.js";

/** All that `gen run` needs from generation. It depends on the sources alone. */
export interface Prepared {
  readonly process: string;
  /** The path of its generated file. */
  readonly entry: string;
  /** Its `.strm` files. */
  readonly sources: readonly string[];
  readonly stubs: readonly NodeStub[];
  /** The stubs that some process has. */
  readonly usedStubs: readonly string[];
  /** If other processes could not be read, each word of theirs in lower case, since it may be the name of a node or a flag. */
  readonly otherWords: readonly string[];
  readonly steps: readonly Feed[];
  /** The variables and `exec_when` flags that some process names. */
  readonly vars: readonly string[];
  readonly flags: readonly string[];
  /** The nodes that have `threads=`, and all others. */
  readonly threaded: readonly string[];
  readonly unthreaded: readonly string[];
  /** An output that appends, if there is one. */
  readonly appender?: string | undefined;
  /** The graph for the run's report. */
  readonly drawing: Drawing;
  /** Warnings, as printed. */
  readonly warnings: readonly string[];
}

interface Note {
  readonly prepared: Prepared;
  /** The paths of the generated files. */
  readonly files: readonly string[];
  readonly digest: string;
}

/** What was prepared under this key, if the sources and the generated files are as they were then. */
export function recallPrepared(view: DiskView, key: string, sources: Sources): Prepared | undefined {
  const note = readNote<Note>(view.root, key);
  const holds = note?.digest === digestOf(sources, note?.files.map((path) => view.text(path)) ?? []);
  return holds && existsSync(join(view.root, "node_modules/playpen-gen")) ? note.prepared : undefined;
}

/** The name that the process of this key had when it was last prepared. */
export function lastProcessName(root: string, key: string): string | undefined {
  return readNote<Note>(root, key)?.prepared.process;
}

/** Notes what has been prepared, so that the next run need not load the generator. */
export function rememberPrepared(
  root: string,
  key: string,
  prepared: Prepared,
  sources: Sources,
  files: ReadonlyMap<string, string>,
): void {
  writeNote(root, key, {
    prepared,
    files: [...files.keys()],
    digest: digestOf(sources, [...files.values()]),
  } satisfies Note);
}

function digestOf(sources: Sources, generated: ReadonlyArray<string | undefined>): string {
  const hash = createHash("sha256");
  // The lock counts among the generated files.
  for (const [path, bytes] of sources)
    if (path !== LOCK) hash.update(`${path} ${bytes.length}:`).update(bytes);
  for (const text of generated.map((each) => each?.replaceAll("\r\n", "\n")))
    hash.update(`${text?.length}:`).update(text ?? "");
  return hash.digest("hex");
}
