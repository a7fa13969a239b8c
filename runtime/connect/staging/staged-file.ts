import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, statSync } from "node:fs";
import { chmod, chown, copyFile, link, mkdir, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { codeOf, explain } from "../errors.js";
import { LocalTarget, syncFile, syncFolder } from "../files/local-bytes.js";
import { fileIdentity, followLinks } from "../files/paths.js";
import { checkReplaceable } from "../files/protected.js";
import { COMMIT_ORDER, type Change, type Plan, type Recovery, type Target } from "./change.js";
import type { Scratch } from "./scratch.js";
import type { StagedBytes } from "./staged-sink.js";

const SET_GROUP_ID = 0o2000;

/** A rename, for the journal. */
export interface FilePlan extends Plan {
  readonly name: string;
  readonly from: string;
  readonly to: string;
  /** Tells the renamed file from any other. */
  readonly stamp: string | undefined;
  /** If a file is replaced, the second name that keeps it until the commit has ended. */
  readonly backup?: string | undefined;
}

/** A file that is written out of sight, and then takes its target's place in one step. */
export class StagedFile implements StagedBytes {
  readonly identity: string;
  readonly target: Target;
  readonly bytes: LocalTarget;
  /** A hidden name beside its target. */
  readonly movedTo: string;
  private readonly path: string;
  private moving: Promise<void> | undefined;

  constructor(
    path: string,
    readonly name: string,
    /** Where a run keeps its temporaries. Without it, the file is written beside its target. */
    private readonly scratch?: Scratch,
  ) {
    checkReplaceable(resolve(path), name);
    this.path = followLinks(resolve(path));
    this.identity = fileIdentity(this.path);
    this.target = { key: this.identity, folder: dirname(this.path), needsLock: true };
    this.movedTo = temporaryBeside(this.path);
    // The new rows of a private file are private from the start.
    const mode = existsSync(this.path) ? 0o600 : undefined;
    this.bytes = new LocalTarget(scratch?.newPath("output") ?? this.movedTo, name, true, mode);
  }

  prepare(): Promise<void> {
    return (this.moving = this.moveBesideTarget());
  }

  async change(): Promise<Change> {
    const backup = this.scratch && existsSync(this.path) ? temporaryBeside(this.path) : undefined;
    if (backup !== undefined) this.scratch?.journal({ file: backup });
    return renaming(this.name, this.movedTo, this.path, backup);
  }

  async abort(): Promise<void> {
    this.bytes.release();
    await this.moving?.catch(() => {});
    // A run's journal lists the file, and the run decides whether it goes or is kept for `--resume`.
    if (this.scratch === undefined) await rm(this.movedTo, { force: true });
  }

  private async moveBesideTarget(): Promise<void> {
    checkReplaceable(this.path, this.name);
    try {
      await makeFolder(dirname(this.path));
      this.scratch?.journal({ file: this.movedTo });
      await rename(this.bytes.path, this.movedTo).catch(async (error: unknown) => {
        if (codeOf(error) !== "EXDEV") throw error;
        await copyFile(this.bytes.path, this.movedTo);
        await syncFile(this.movedTo, this.name);
      });
      await this.takeAccess();
    } catch (error) {
      throw explain(`cannot write ${this.name}`, error);
    }
  }

  /** Gives the file the access that it would have had if it had been written in place. */
  private async takeAccess(): Promise<void> {
    const [old, folder] = [statSync(this.path, { throwIfNoEntry: false }), statSync(dirname(this.path))];
    const group = old?.gid ?? (folder.mode & SET_GROUP_ID ? folder.gid : -1);
    // Only root may give a file away, and others only to a group that they are in.
    await chown(this.movedTo, -1, group).catch(() => {});
    if (old === undefined) return;
    await chown(this.movedTo, old.uid, -1).catch(() => {});
    await chmod(this.movedTo, old.mode);
  }
}

/** The change that gives a file another name. */
export function renaming(name: string, from: string, to: string, backup?: string): Change {
  const plan: FilePlan = { kind: "file", isRename: true, name, from, to, stamp: stampOf(from), backup };
  return {
    order: COMMIT_ORDER.file,
    appends: false,
    plan: () => plan,
    async commit(): Promise<void> {
      // On a disk that has no links the rename cannot be undone, so its commit is finished instead.
      if (backup !== undefined) await link(to, backup).catch(() => {});
      await rename(from, to).catch((error: unknown) =>
        Promise.reject(explain(`cannot replace ${name}`, error)),
      );
      syncFolder(dirname(to));
    },
  };
}

/** The change that removes a file. It has a hidden name until the run ends, so that this can be undone. */
export function removing(name: string, path: string, scratch: Scratch): Change {
  const hidden = temporaryBeside(path);
  scratch.journal({ file: hidden });
  return renaming(name, path, hidden);
}

/** Finds a rename of a run that stopped while publishing. */
export function recoverFile({ name, from, to, stamp, backup }: FilePlan): Recovery {
  const undo = async (): Promise<void> => {
    if (backup !== undefined) await link(to, from).catch(() => {});
    await (backup === undefined ? rename(to, from) : rename(backup, to));
    syncFolder(dirname(to));
  };
  return {
    isMade: async () => stampOf(to) === stamp,
    redo: async () => renaming(name, from, to, backup),
    undo: backup === undefined || existsSync(backup) ? undo : undefined,
  };
}

/** Makes a folder and those above it, so that they outlast a power cut. */
async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  for (let made = path; first !== undefined && made.length >= first.length; made = dirname(made))
    syncFolder(dirname(made));
}

/** Unlike the time of its last change of any kind, all this stays the same when a file is renamed. */
function stampOf(path: string): string | undefined {
  const stat = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return stat && [stat.ino, stat.size, stat.mtimeNs].join();
}

/** A hidden name in a file's own folder, from which a rename cannot fail half-way. */
function temporaryBeside(path: string): string {
  return join(dirname(path), `.playpen-${randomUUID()}.tmp`);
}
