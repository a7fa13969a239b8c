import { setTimeout } from "node:timers/promises";
import { InDoubtError, inStep } from "../../connect/errors.js";
import { LOCK_WAIT_MS } from "../../connect/limits.js";
import { recover } from "../../connect/open.js";
import type { Change, Target } from "../../connect/staging/change.js";
import { ownerOf } from "../../connect/staging/owner.js";
import { PlaypenError } from "../../core/errors.js";
import type { Published } from "../run/record.js";
import type { Run } from "../run/run.js";
import { Journal, type Commit } from "./journal.js";
import { findRivals, markerPaths, placeMarkers } from "./markers.js";

const MOST_REPORTS = 50;

/** A change, and the outputs that it publishes. */
export interface Part {
  readonly change: Change;
  readonly outputs: readonly Published[];
}

/** Journals a commit, and waits until no other run is publishing one of its files. Nothing changes yet. */
export async function announce(
  run: Run,
  parts: readonly Part[],
  targets: readonly Target[],
  end: Commit["end"],
): Promise<Journal> {
  const { root, scratch, settings } = run;
  const changes = parts.map(({ change, outputs }) => ({
    plan: change.plan(),
    appends: change.appends,
    outputs,
  }));
  const { name = "", startedAt = "" } = settings.request ?? {};
  // Each contender shows itself before it looks for others, so two can never both find themselves alone.
  for (const deadline = Date.now() + LOCK_WAIT_MS; ; await setTimeout(10 + Math.random() * 60)) {
    const journal = Journal.create(scratch.folder, {
      name,
      startedAt,
      markers: markerPaths(root, targets),
      changes,
      end,
    });
    try {
      placeMarkers(journal, targets);
      const rival = findRivals(root, scratch.folder, targets).find(
        ({ isAlive, targets: shared }) => !isAlive || shared.some(({ needsLock }) => needsLock),
      );
      if (rival === undefined) return journal;
      if (!rival.isAlive || Date.now() > deadline || run.hasFailed) {
        throw new PlaypenError(
          `another run (process ${ownerOf(rival.folder)}) ${rival.isAlive ? "is" : "has just stopped half-way through"} publishing to the same targets; run again`,
        );
      }
    } catch (error) {
      journal.rewind();
      throw error;
    }
    journal.rewind();
  }
}

/**
 * Makes each change in turn. After a failure, it either puts all back and rewinds the journal, or leaves the journal
 * for the next run to settle.
 */
export async function commit(run: Run, journal: Journal, parts: readonly Part[]): Promise<void> {
  const before = run.state.outputs;
  const outputsOf = (some: readonly Part[]): Published[] =>
    some.flatMap(({ change, outputs }) => withVersion(outputs, change.version));
  // The supervisor hears of each step, since this thread may be lost at any of them.
  const report = (made: number, isOver: boolean): void =>
    run.notePublished(
      [...before, ...outputsOf(parts.slice(0, made))],
      isOver ? undefined : outputsOf(parts.slice(made)),
    );
  for (const [at, { change, outputs }] of parts.entries()) {
    // Each report lists them all, so of thousands only some get one. The journal has every step.
    if (at % Math.ceil(parts.length / MOST_REPORTS) === 0) report(at, false);
    try {
      await make(journal, at, change);
    } catch (error) {
      report(at, false);
      if (error instanceof InDoubtError) run.state.inDoubt = true;
      else if (await undo(run, journal, [...parts.keys()].slice(0, at)).catch(() => false)) report(0, true);
      throw inStep(outputs[0]?.node ?? "publishing", error);
    }
  }
  report(parts.length, true);
}

/** Outputs with the version that their change has made, if it has one. */
export function withVersion(
  outputs: readonly Published[],
  version: string | undefined,
): readonly Published[] {
  return version === undefined ? outputs : outputs.map((output) => ({ ...output, version }));
}

/** Makes one change, with a note before and after. */
export async function make(journal: Journal, at: number, change: Change): Promise<void> {
  journal.begin(at, await change.receipt?.());
  try {
    await change.commit();
  } catch (error) {
    if (!(error instanceof InDoubtError)) journal.end(at, "refused");
    throw error;
  }
  journal.end(at, "made", change.version);
}

/** Takes back the changes that have been made, and rewinds the journal. Says no, and does nothing, if one cannot be. */
export async function undo(run: Run, journal: Journal, made: readonly number[]): Promise<boolean> {
  const plans = journal.commit.changes.filter((_, at) => made.includes(at)).map(({ plan }) => plan);
  if (plans.some(({ isRename }) => !isRename)) return false;
  const recoveries = await Promise.all(plans.map((plan) => recover(plan, run)));
  if (recoveries.some((recovery) => recovery.undo === undefined)) return false;
  for (const recovery of recoveries.toReversed()) await recovery.undo?.();
  journal.rewind();
  return true;
}
