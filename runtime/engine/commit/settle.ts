import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { explain, reasonOf } from "../../connect/errors.js";
import { recover } from "../../connect/open.js";
import type { Target } from "../../connect/staging/change.js";
import { isInUse, ownedFolders } from "../../connect/staging/owner.js";
import { COMMIT_JOURNAL } from "../../connect/staging/scratch.js";
import { PlaypenError } from "../../core/errors.js";
import { claimFolder } from "../run/claim.js";
import { recordKilled, restoreLogs } from "../run/history.js";
import { publicationIn, type Published } from "../run/record.js";
import type { Run } from "../run/run.js";
import { make, undo, withVersion } from "./commit.js";
import { Journal } from "./journal.js";
import { gatherKept } from "./keep.js";
import { findRivals } from "./markers.js";

/** A run that comes later than this is the next period's, even with the same command and files. */
const RETRY_WITHIN_MS = 60 * 60 * 1000;

/** The scratch folders of runs that stopped while publishing: those of this run's name, or with any of its targets. */
export function abandonedCommits(run: Run, targets: readonly Target[]): string[] {
  const { root, scratch, recordFolder, settings } = run;
  const sameName = settings.request === undefined ? [] : ownedFolders(recordFolder);
  const sameTargets = findRivals(root, scratch.folder, targets).map(({ folder }) => folder);
  return [...new Set([...sameName, ...sameTargets])].filter(
    (folder) => existsSync(`${folder}/${COMMIT_JOURNAL}`) && !isInUse(folder),
  );
}

/**
 * Leaves the outputs of an abandoned commit all old or all new. It returns false if the run can go on, as it can
 * unless that would append the same rows again. It returns true for a retry whose appends are now done, and otherwise throws.
 */
export async function settle(run: Run, folder: string): Promise<boolean> {
  const claim = await claimFolder(
    folder,
    (own) => run.scratch.other(own),
    (holder) =>
      new PlaypenError(
        `another run (process ${holder}) is settling a commit to the same targets; run again when it has ended`,
      ),
  ).catch((error: unknown) =>
    Promise.reject(explain(`cannot settle the unfinished commit in ${folder}`, error)),
  );
  try {
    const journal = Journal.open(folder);
    return journal !== undefined && (await new Settlement(run, journal).conclude());
  } finally {
    gatherKept(run.scratch.other(folder));
    await claim.release();
    // A journal that has to stay keeps its folder.
    if (folder !== run.adopted) await run.scratch.other(folder).clear();
  }
}

class Settlement {
  /** For each change: whether it has been made, if that can be told. */
  private readonly made: Array<boolean | undefined> = [];
  private readonly versions: Array<string | undefined> = [];
  private readonly story: string;
  /** Whether the run has been asked to finish this very commit. */
  private readonly isResumed: boolean;

  constructor(
    private readonly run: Run,
    private readonly journal: Journal,
  ) {
    const { name, startedAt, end } = journal.commit;
    this.isResumed = run.resumedJob !== undefined && run.resumedJob === end?.job;
    this.story = `the run ${name} of ${startedAt} stopped while it was publishing`;
  }

  async conclude(): Promise<boolean> {
    const { run, journal, made } = this;
    const { changes } = journal.commit;
    try {
      for (const at of changes.keys()) made.push(await this.isMade(at));
      const isWhole = made.every(Boolean);
      if (isWhole && !this.isResumed && !changes.some(({ appends }) => appends)) {
        this.close(`, but had published ${this.names(true)}`);
        return false;
      }
      const reached = [...changes.keys()].filter((at) => made[at] !== false);
      if (!isWhole && (await undo(run, journal, reached))) {
        const restored = this.names(true);
        made.fill(false);
        this.close(
          restored === ""
            ? `; it had not changed ${this.names(false)}`
            : `; ${restored} has been put back, so all its outputs are as they were`,
        );
        return false;
      }
    } catch (error) {
      throw this.stuck(`it cannot be settled: ${reasonOf(error)}`);
    }
    return this.finish();
  }

  private async isMade(at: number): Promise<boolean | undefined> {
    const { plan } = this.journal.commit.changes[at] as Journal["commit"]["changes"][number];
    const progress = this.journal.progressOf(at);
    this.versions[at] = progress?.version;
    if (!plan.isRename && progress?.phase !== "begun") return progress?.phase === "made";
    const recovery = await recover(plan, this.run);
    return recovery.isMade(progress?.receipt).finally(() => (this.versions[at] = recovery.version?.()));
  }

  private async finish(): Promise<boolean> {
    const { run, journal, made } = this;
    const { changes, end } = journal.commit;
    const ownOutputs = run.state.outputs;
    try {
      for (const [at, { plan, appends, outputs }] of changes.entries()) {
        // A change that replaces comes out the same if it is made twice.
        if (made[at] ?? appends) continue;
        await make(journal, at, await (await recover(plan, run)).redo());
        [made[at], this.versions[at]] = [true, journal.progressOf(at)?.version];
        run.notePublished([...run.state.outputs, ...withVersion(outputs, this.versions[at])]);
      }
    } catch (error) {
      const progress = made.map((_, at) => journal.progressOf(at)?.phase);
      for (const [at, phase] of progress.entries()) if (phase === "begun" && !made[at]) made[at] = undefined;
      const problem = `it cannot be finished: ${reasonOf(error)}. ${this.standing()}`;
      if (this.isResumed) run.notePublished([...ownOutputs, ...this.outputs(true)], this.outputs(false));
      if (this.isResumed || changes.some(({ appends }, at) => appends && made[at] !== false))
        throw this.stuck(problem);
      throw this.stop(`, and ${problem}; run again to publish them all afresh`);
    }
    if (made.includes(undefined)) {
      run.state.inDoubt = true;
      throw this.stop(
        `. ${this.standing()}; look at that before running again, since a new run appends to each output again`,
      );
    }
    const finished = `; its commit is now complete, with ${this.names(true)} published`;
    const anyAppends = changes.some(({ appends }) => appends);
    const isRetry = end?.job === run.jobHash() && Date.now() - end.at <= RETRY_WITHIN_MS;
    if (end === undefined || !(isRetry || this.isResumed)) {
      this.takeCredit();
      throw this.stop(
        `${finished}. This run has done nothing else${anyAppends ? ", so that no row is appended twice" : ""}; run again if you want new results as well`,
      );
    }
    // A node may read what the hash cannot see, so work that is safe to do twice is done.
    if (!anyAppends && !this.isResumed) {
      run.notePublished(ownOutputs);
      this.close(finished);
      return false;
    }
    this.takeCredit();
    // The journal goes only when this run has been recorded, or one more retry would append again.
    run.adopted = journal.folder;
    const repeats = this.isResumed ? "" : ". This run repeats that one, so it has nothing left to do";
    run.warn(this.story + finished + repeats);
    return true;
  }

  /** The outputs that this run has published are the other's, so its record has the other's id, inputs and code. */
  private takeCredit(): void {
    const [{ end, startedAt }, { state }] = [this.journal.commit, this.run];
    if (end === undefined) return;
    if (dirname(this.journal.folder) === this.run.recordFolder) restoreLogs(this.run.recordFolder, startedAt);
    const outputs = [...end.state.outputs, ...this.outputs(true)];
    Object.assign(state, { resumedFrom: startedAt }, end.state, { outputs, resumable: undefined });
  }

  private outputs(state: boolean | undefined): Published[] {
    return this.journal.commit.changes.flatMap(({ outputs }, at) =>
      this.made[at] === state ? withVersion(outputs, this.versions[at]) : [],
    );
  }

  private names(state: boolean | undefined): string {
    return [...new Set(this.outputs(state).map(({ target }) => target))].join(", ");
  }

  private standing(): string {
    const parts = [
      this.names(true) && `Published, and cannot be put back: ${this.names(true)}`,
      this.names(false) && `Not published: ${this.names(false)}`,
      this.names(undefined) && `It cannot be told whether it changed ${this.names(undefined)}`,
    ];
    return parts.filter(Boolean).join(". ");
  }

  /** Ends the matter, and lets the run go on. */
  private close(outcome: string): void {
    this.run.warn(this.story + outcome);
    this.forget();
  }

  /** Ends the matter, and the run. */
  private stop(outcome: string): PlaypenError {
    this.forget();
    return new PlaypenError(this.story + outcome);
  }

  private stuck(problem: string): PlaypenError {
    const folder = relative(this.run.root, this.journal.folder);
    return new PlaypenError(
      `${this.story}, and ${problem}. The next run tries again; to give it up, delete ${folder}`,
    );
  }

  private forget(): void {
    const { folder, commit } = this.journal;
    const outputs = [
      ...(publicationIn(this.run.scratch.other(folder))?.outputs ?? []),
      ...this.outputs(true),
    ];
    // Under this run's own name, the killed one was recorded before it was known what it had published.
    if (dirname(folder) !== this.run.recordFolder)
      recordKilled(dirname(folder), { startedAt: commit.startedAt, outputs });
    else if (outputs.length > 0) this.run.state.settled = { startedAt: commit.startedAt, outputs };
    if (this.made.every((each) => each === false)) this.journal.rewind();
    else this.journal.remove();
  }
}
