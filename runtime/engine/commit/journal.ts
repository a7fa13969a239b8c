import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { EndpointSpec, KeptRows } from "../../connect/connector.js";
import { attempt, explain } from "../../connect/errors.js";
import { syncFolder } from "../../connect/files/local-bytes.js";
import type { Expanded } from "../../connect/params/params.js";
import type { Plan } from "../../connect/staging/change.js";
import { isInUse, ownedFolders } from "../../connect/staging/owner.js";
import { COMMIT_JOURNAL, readEntries } from "../../connect/staging/scratch.js";
import type { Published, RunState } from "../run/record.js";
import type { LeftoverPlan } from "./leftovers.js";

/** A run whose steps have all ended, and the outputs that it has staged. It is the first entry of that run's last journal. */
export interface Staged {
  readonly startedAt: string;
  readonly state: RunState;
  readonly outputFolder: string;
  /** Its `jobHash`, and by its name in messages, a hash of each thing that its results depend on besides files. */
  readonly job: string;
  readonly asked: Readonly<Record<string, string>>;
  /** The inputs that were found at its start, and are files. */
  readonly inputs: ReadonlyArray<EndpointSpec & { readonly node: string }>;
  readonly outputs: ReadonlyArray<
    Omit<EndpointSpec, "path"> & {
      readonly node: string;
      readonly position: number;
      readonly targets: ReadonlyArray<{
        readonly path: Expanded;
        readonly rows: number;
        readonly kept: KeptRows;
      }>;
    }
  >;
  readonly leftovers: LeftoverPlan;
}

/** What a run is about to publish. */
export interface Commit {
  /** The name of the run, and when it began. */
  readonly name: string;
  readonly startedAt: string;
  /** The files that lead other runs to this journal. */
  readonly markers: readonly string[];
  readonly changes: ReadonlyArray<{
    readonly plan: Plan;
    readonly appends: boolean;
    readonly outputs: readonly Published[];
  }>;
  /** For a run's last commit: the run so far, and a hash of all that it was asked to do. */
  readonly end?: { readonly state: RunState; readonly job: string; readonly at: number } | undefined;
}

/** What was last noted of a change. After `begun`, only its target knows whether it has been made. */
export interface Progress {
  readonly change: number;
  readonly phase: "begun" | "made" | "refused";
  readonly receipt?: string | undefined;
  readonly version?: string | undefined;
}

const STAGED_START = Buffer.from('\n{"staged":');

type Entry = { readonly staged: Staged } | Commit | Progress;

/** The record of one commit, in its run's scratch folder. While its file exists, that folder is kept. */
export class Journal {
  private readonly path: string;

  private constructor(
    readonly folder: string,
    readonly commit: Commit,
    private readonly notes: Progress[],
  ) {
    this.path = join(folder, COMMIT_JOURNAL);
  }

  static create(folder: string, commit: Commit): Journal {
    const journal = new Journal(folder, commit, []);
    try {
      append(folder, commit, journal.mustSurviveCrash);
    } catch (error) {
      journal.rewind();
      throw error;
    }
    if (journal.mustSurviveCrash) syncFolder(folder);
    return journal;
  }

  /** The commit in a folder, if one has been announced. A journal that was cut off as it was written has changed nothing, and is removed. */
  static open(folder: string): Journal | undefined {
    const entries = readEntries<Entry>(join(folder, COMMIT_JOURNAL));
    const [commit, ...notes] = entries.filter((entry) => !("staged" in entry));
    if (entries.length === 0) rmSync(join(folder, COMMIT_JOURNAL), { force: true });
    return commit && new Journal(folder, commit as Commit, notes as Progress[]);
  }

  /** A single change that can be repeated needs no record to come out whole. */
  get mustSurviveCrash(): boolean {
    return this.commit.changes.length > 1 || this.commit.changes.some(({ appends }) => appends);
  }

  progressOf(change: number): Progress | undefined {
    return this.notes.findLast((note) => note.change === change);
  }

  /** Notes that a change is about to be made. A file shows by itself whether it has been, so its note need not reach the disk. */
  begin(change: number, receipt: string | undefined): void {
    const note = { change, phase: "begun", receipt } as const;
    append(this.folder, note, this.mustSurviveCrash && !this.commit.changes[change]?.plan.isRename);
    this.notes.push(note);
  }

  end(change: number, phase: "made" | "refused", version?: string): void {
    this.notes.push({ change, phase, version });
    try {
      append(this.folder, { change, phase, version }, false);
    } catch {
      // A full disk must not hide the outcome. Without this note, a later run asks the target.
    }
  }

  remove(): void {
    rmSync(this.path, { force: true });
    this.removeMarkers();
  }

  /** Drops a commit that has changed nothing. The entry of its staged outputs stays, if there is one. */
  rewind(): void {
    const bytes = attempt(() => readFileSync(this.path));
    if (!bytes?.subarray(0, STAGED_START.length).equals(STAGED_START)) return this.remove();
    this.removeMarkers();
    // Unlike another entry, this needs no room on a disk that may be full.
    truncateSync(this.path, bytes.indexOf("\n", 1) + 1);
  }

  private removeMarkers(): void {
    // A marker that leads to no commit means nothing.
    for (const marker of this.commit.markers) attempt(() => rmSync(marker, { force: true }));
  }
}

/** Starts a journal with a run's staged outputs. They have hashes, so none of it need reach the disk yet. */
export function noteStaged(folder: string, staged: Staged): void {
  try {
    append(folder, { staged }, false);
  } catch (error) {
    rmSync(join(folder, COMMIT_JOURNAL), { force: true });
    throw error;
  }
}

/** The staged outputs that a scratch folder's journal starts with, if it does. */
export function stagedIn(folder: string): Staged | undefined {
  const [first] = readEntries<Entry>(join(folder, COMMIT_JOURNAL));
  return first && "staged" in first ? first.staged : undefined;
}

/** What `--resume` says when no run has left anything for it. */
export const NOTHING_TO_RESUME =
  "there is nothing to resume: only a run that has failed while publishing keeps its outputs";

/** The ended runs of one name that have staged outputs still to publish, the latest first. */
export function keptRuns(recordFolder: string): Array<{ folder: string; staged: Staged }> {
  return (existsSync(recordFolder) ? ownedFolders(recordFolder) : [])
    .filter((folder) => !isInUse(folder))
    .flatMap((folder) => {
      const staged = stagedIn(folder);
      return staged ? { folder, staged } : [];
    })
    .toSorted((a, b) => Date.parse(b.staged.startedAt) - Date.parse(a.staged.startedAt));
}

function append(folder: string, entry: Entry, mustSync: boolean): void {
  try {
    // A path may hold the value of an `env` parameter.
    const descriptor = openSync(join(folder, COMMIT_JOURNAL), "a", 0o600);
    try {
      // The line before may have been cut off.
      writeFileSync(descriptor, `\n${JSON.stringify(entry)}\n`);
      if (mustSync) fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    throw explain("cannot write the run's journal", error);
  }
}
