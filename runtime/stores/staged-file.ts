import { randomUUID } from "node:crypto";
import { existsSync, realpathSync, statSync } from "node:fs";
import { chmod, copyFile, mkdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf, explain, PlaypenError } from "../errors.js";
import type { Scratch } from "../run/scratch.js";
import { LocalTarget } from "./local-bytes.js";
import type { StagedBytes } from "./staged-sink.js";

/** A file that is written out of sight, and then takes its target's place in one step. */
export class StagedFile implements StagedBytes {
  readonly appends = false;
  readonly identity: string;
  readonly bytes: LocalTarget;
  private readonly target: string;
  private readonly beside: string;

  constructor(
    path: string,
    readonly name: string,
    /** Where a run keeps its temporaries. Without it, the file is written beside its target. */
    private readonly scratch?: Scratch,
  ) {
    this.target = followLinks(resolve(path));
    this.identity = fileIdentity(this.target);
    this.beside = temporaryBeside(this.target);
    this.bytes = new LocalTarget(scratch?.newPath("output") ?? this.beside, name, true);
    this.checkTarget();
  }

  async prepare(): Promise<void> {
    this.checkTarget();
    try {
      await mkdir(dirname(this.target), { recursive: true });
      this.scratch?.journal({ file: this.beside });
      // Replacing a private file must not open it to others.
      if (existsSync(this.target)) await chmod(this.bytes.path, statSync(this.target).mode);
      await rename(this.bytes.path, this.beside).catch((error: unknown) => {
        if (codeOf(error) !== "EXDEV") throw error;
        return copyFile(this.bytes.path, this.beside);
      });
    } catch (error) {
      throw explain(`cannot write ${this.name}`, error);
    }
  }

  async commit(): Promise<void> {
    try {
      await rename(this.beside, this.target);
    } catch (error) {
      throw explain(`cannot replace ${this.name}`, error);
    }
  }

  async abort(): Promise<void> {
    this.bytes.release();
    await rm(this.beside, { force: true });
  }

  private checkTarget(): void {
    if (existsSync(this.target) && !statSync(this.target).isFile()) {
      throw new PlaypenError(`cannot write ${this.name}: it exists and is not a regular file`);
    }
  }
}

/** The same for any two paths of one file. Case is ignored, since some disks ignore it. */
export function fileIdentity(path: string): string {
  return followLinks(path).toLowerCase();
}

/** A hidden name in a file's own folder, from which a rename cannot fail half-way. */
function temporaryBeside(path: string): string {
  return join(dirname(path), `.playpen-${randomUUID()}.tmp`);
}

function followLinks(path: string): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync(path);
  return join(followLinks(dirname(path)), basename(path));
}
