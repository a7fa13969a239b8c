import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  codeOf,
  DEFAULT_JOB,
  PlaypenError,
  type Process,
  type TableShape,
} from "../../runtime/entries/basics.js";
import { CONNECTORS, HOSTS, type RawOptions } from "../../runtime/entries/connectors.js";
import { execute, Run, type Endpoint, type RunSettings } from "../../runtime/entries/data.js";
import { playpenAround } from "../project/find.js";
import { loadConfig } from "../project/settings.js";

const PROGRESS_MS = 100;
const PREFIX = "playpen-scratch-";

/** Lends `work` a run that has no process of its own, with its temporaries in the system's folder. */
export async function withScratchRun<Result>(
  work: (run: Run) => Promise<Result>,
  extra: Partial<Pick<RunSettings, "broker" | "job">> = {},
): Promise<Result> {
  clearAbandoned();
  const root = process.cwd();
  const config = await loadConfig(playpenAround(root) ?? root, console.warn);
  const folder = mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
  const run = new Run(
    {
      root,
      outputFolder: folder,
      recordFolder: folder,
      scratchFolder: folder,
      job: DEFAULT_JOB,
      config,
      ...extra,
    },
    CONNECTORS,
  );
  try {
    return await work(run);
  } catch (error) {
    if (error instanceof PlaypenError) error.message = run.secrets.conceal(error.message);
    throw error;
  } finally {
    await run.cleanUp();
    await run.scratch.clear();
  }
}

/** Runs a process in a run of its own, so that its failure is only its own. `tick` may throw to stop it. */
export async function perform(
  { settings, connectors }: Run,
  process: Process,
  tick: () => void,
): Promise<void> {
  const run = new Run(settings, connectors);
  const ticker = setInterval(
    () =>
      void Promise.resolve()
        .then(tick)
        .catch((error: unknown) => run.fail(error)),
    PROGRESS_MS,
  );
  const { error, failedNode } = await execute(
    run,
    HOSTS,
    async () => process,
    async () => {},
  ).finally(() => clearInterval(ticker));
  if (error === undefined) return;
  const cause = await Promise.race([run.failure, Promise.resolve()]).catch((failure: unknown) => failure);
  throw new PlaypenError(error.replace(`${failedNode}: `, ""), { cause });
}

/** An end of a statement whose path is plain text. */
export function endpointOf(
  run: Run,
  path: string,
  options: RawOptions,
  table: TableShape,
  shown = path,
): Endpoint {
  return { path: { text: path, shown }, options, table, run, params: run.params() };
}

/** Removes the folders of runs that were killed. */
function clearAbandoned(): void {
  for (const name of readdirSync(tmpdir()).filter((entry) => entry.startsWith(PREFIX))) {
    try {
      process.kill(Number.parseInt(name.slice(PREFIX.length), 10), 0);
    } catch (error) {
      if (
        codeOf(error) === "ESRCH" &&
        statSync(join(tmpdir(), name), { throwIfNoEntry: false })?.uid === (process.getuid?.() ?? 0)
      ) {
        rmSync(join(tmpdir(), name), { recursive: true, force: true });
      }
    }
  }
}
