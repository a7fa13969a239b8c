// A run notes its staged outputs before it tries to publish them, so that another can take them over.
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { plainSpec, type EndpointSpec, type Sink } from "../../connect/connector.js";
import { sha256 } from "../../connect/digest.js";
import { syncFolder } from "../../connect/files/local-bytes.js";
import { COMMIT_JOURNAL, Scratch } from "../../connect/staging/scratch.js";
import { Run } from "../run/run.js";
import { Journal, keptRuns, noteStaged, stagedIn, type Staged } from "./journal.js";

/** A sink that has all its rows. */
interface Finished {
  readonly node: string;
  readonly position: number;
  readonly statement: EndpointSpec;
  readonly sink: Sink;
  readonly rows: number;
}

/** Starts the run's last journal. From now on, a failure leaves its outputs for `--resume`. */
export function keep(
  run: Run,
  { entries, ...rest }: Pick<Staged, "inputs" | "leftovers"> & { readonly entries: readonly Finished[] },
): void {
  const { state, outputFolder, settings } = run;
  if (settings.request === undefined) return;
  const outputs = new Map<string, Staged["outputs"][number] & { targets: unknown[] }>();
  for (const { node, position, statement, sink, rows } of entries) {
    const { path, ...shared } = plainSpec(statement);
    const output = outputs.get(node) ?? { node, position, ...shared, targets: [] };
    outputs.set(node, output);
    output.targets.push({ path, rows, kept: sink.keep() });
  }
  noteStaged(run.scratch.folder, {
    startedAt: settings.request.startedAt,
    state,
    outputFolder,
    job: run.jobHash(),
    asked: askedOf(run),
    outputs: [...outputs.values()],
    ...rest,
  });
  state.resumable = true;
}

/** Where no commit is under way, moves a run's kept files back from beside their targets, and clears its other temporaries there. */
export function gatherKept(scratch: Scratch): void {
  const staged = stagedIn(scratch.folder);
  if (staged === undefined || Journal.open(scratch.folder) !== undefined) return;
  try {
    for (const { kept } of staged.outputs.flatMap(({ targets }) => targets)) {
      const [home = "", moved] = kept.paths;
      if (moved !== undefined && !existsSync(home) && existsSync(moved)) renameSync(moved, home);
    }
    scratch.removeOutlying();
  } catch {
    // Each is as good where it is, and goes with the folder.
  }
}

/** Gives up what earlier runs of this name have kept. A run that publishes has replaced them, and appending both would double the rows. */
export async function discardKept(run: Run): Promise<void> {
  for (const { folder } of run.isJournalled ? keptRuns(run.recordFolder) : []) {
    rmSync(join(folder, COMMIT_JOURNAL));
    syncFolder(folder);
    await run.scratch.other(folder).clear();
  }
}

/** A hash of each thing besides data files that a run's results depend on, by its name in messages. */
export function askedOf({ job, settings: { request, origin, code } }: Run): Record<string, string> {
  const named = <Value>(
    prefix: string,
    values: Readonly<Record<string, Value>> = {},
  ): Array<[string, Value]> => Object.entries(values).map(([name, value]) => [prefix + name, value]);
  const things: Array<[string, unknown]> = [
    ["the process", request?.process],
    ["the version of Playpen", origin?.version],
    ...named("", origin?.code?.files),
    ...named("the package ", origin?.code?.packages),
    ...named("var.", job.vars),
    ["processoptions", job.opts],
    ["the exec_when flags", job.flags.toSorted()],
    ["system.seed", job.seed],
    ["system.lookthroughpath", job.lookthroughpath],
    ["system.output.usedate", job.usedate],
    ...named("env.", code?.environment),
  ];
  return Object.fromEntries(things.map(([name, value]) => [name, sha256(JSON.stringify([value]))]));
}
