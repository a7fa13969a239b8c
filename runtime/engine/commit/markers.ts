// A commit leaves a marker wherever another run with one of its targets will look: beside each file, and for
// servers in the playpen's output/ and the user's own state folder.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { sha256 } from "../../connect/digest.js";
import { attempt, explain } from "../../connect/errors.js";
import { syncFolder } from "../../connect/files/local-bytes.js";
import type { Target } from "../../connect/staging/change.js";
import { isInUse, isLocal } from "../../connect/staging/owner.js";
import { COMMIT_JOURNAL } from "../../connect/staging/scratch.js";
import type { Journal } from "./journal.js";

const MARKER_NAME = /^\.playpen-[\da-f-]+\.commit$/;

interface Marker {
  /** The scratch folder that holds the journal. */
  readonly folder: string;
  /** A hash of each target's key. */
  readonly targets: readonly string[];
}

/** Another run's commit. */
export interface Rival {
  readonly folder: string;
  readonly isAlive: boolean;
  /** The targets that it shares. */
  readonly targets: readonly Target[];
}

/** New paths for the markers of a commit to these targets. */
export function markerPaths(root: string, targets: readonly Target[]): string[] {
  const name = `.playpen-${randomUUID()}.commit`;
  return foldersOf(root, targets).map((folder) => join(folder, name));
}

export function placeMarkers(journal: Journal, targets: readonly Target[]): void {
  const text = JSON.stringify({ folder: journal.folder, targets: targets.map(hashOf) } satisfies Marker);
  for (const path of journal.commit.markers) {
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flush: journal.mustSurviveCrash });
      if (journal.mustSurviveCrash) syncFolder(dirname(path));
    } catch (error) {
      // A service account may have no home.
      if (dirname(path) !== stateFolder()) throw explain("cannot write the run's journal", error);
    }
  }
}

/** The commits of other runs, going on or abandoned, that have any of these targets. */
export function findRivals(root: string, ownFolder: string, targets: readonly Target[]): Rival[] {
  const markers = foldersOf(root, targets).flatMap(markersIn);
  return [...new Map(markers.map((marker) => [marker.folder, new Set(marker.targets)]))]
    .filter(([folder]) => folder !== ownFolder)
    .map(([folder, theirs]) => ({
      folder,
      isAlive: isInUse(folder),
      targets: targets.filter((each) => theirs.has(hashOf(each))),
    }))
    .filter((rival) => rival.targets.length > 0);
}

function markersIn(folder: string): Marker[] {
  const names = attempt(() => readdirSync(folder)) ?? [];
  return names
    .filter((name) => MARKER_NAME.test(name))
    .flatMap((name) => {
      const path = join(folder, name);
      // One that is half written belongs to a commit that has yet to change anything.
      const marker = attempt(() => JSON.parse(readFileSync(path, "utf8")) as Marker);
      if (marker === undefined) return [];
      if (existsSync(join(marker.folder, COMMIT_JOURNAL))) return [marker];
      if (isLocal(marker.folder)) attempt(() => rmSync(path));
      return [];
    });
}

function foldersOf(root: string, targets: readonly Target[]): string[] {
  return [...new Set(targets.flatMap(({ folder }) => folder ?? [join(root, "output"), stateFolder()]))];
}

function stateFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "playpen");
}

function hashOf({ key }: Target): string {
  return sha256(key).slice(0, 24);
}
