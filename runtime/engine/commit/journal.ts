import { closeSync, fsyncSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { explain } from "../../connect/errors.js";
import { syncFolder } from "../../connect/files/local-bytes.js";
import type { Plan } from "../../connect/staging/change.js";
import { COMMIT_JOURNAL, readEntries } from "../../connect/staging/scratch.js";
import type { Published, RunState } from "../run/record.js";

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
}

/** The record of one commit, in its run's scratch folder. While it exists, that folder is kept. */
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
      journal.append(commit, journal.mustSurviveCrash);
    } catch (error) {
      journal.remove();
      throw error;
    }
    if (journal.mustSurviveCrash) syncFolder(folder);
    return journal;
  }

  /** The journal in a folder, if it has one. One that was cut off as it was written has changed nothing, and is removed. */
  static open(folder: string): Journal | undefined {
    const [commit, ...notes] = readEntries<Commit | Progress>(join(folder, COMMIT_JOURNAL));
    if (commit !== undefined) return new Journal(folder, commit as Commit, notes as Progress[]);
    rmSync(join(folder, COMMIT_JOURNAL), { force: true });
    return undefined;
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
    this.append(note, this.mustSurviveCrash && !this.commit.changes[change]?.plan.isRename);
    this.notes.push(note);
  }

  end(change: number, phase: "made" | "refused"): void {
    this.notes.push({ change, phase });
    try {
      this.append({ change, phase }, false);
    } catch {
      // A full disk must not hide the outcome. Without this note, a later run asks the target.
    }
  }

  remove(): void {
    rmSync(this.path, { force: true });
    for (const marker of this.commit.markers) {
      try {
        rmSync(marker, { force: true });
      } catch {
        // A marker that leads to no journal means nothing.
      }
    }
  }

  private append(entry: Commit | Progress, mustSync: boolean): void {
    try {
      // A path may hold the value of an `env` parameter.
      const descriptor = openSync(this.path, "a", 0o600);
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
}
