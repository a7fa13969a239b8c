import { judgeChecks } from "../checks.js";
import { keptRuns } from "../commit/journal.js";
import { Outputs } from "../commit/outputs.js";
import { resume } from "../commit/resume.js";
import { createFlow } from "../flow/flow.js";
import { planFlow } from "../flow/run-flow.js";
import type { Hosts } from "../hosts.js";
import type { Process } from "../process.js";
import type { RunState } from "./record.js";
import type { Run } from "./run.js";

/** Runs a process, awaits `lastChecks`, and publishes. A failure is returned in the state, not thrown. */
export async function execute(
  run: Run,
  hosts: Hosts,
  load: () => Promise<Process>,
  lastChecks: () => Promise<void>,
): Promise<RunState> {
  const outputs = new Outputs(run);
  const { resumes, isTrace } = run.settings;
  const work = async (): Promise<void> => {
    if (resumes) return resume(run, outputs);
    const planning = load().then((process) => planFlow(createFlow(process, run, outputs), hosts));
    await planning.catch(() => {});
    // Half-published outputs are settled even by a run that cannot start.
    if (!isTrace) await outputs.settleEarlier();
    if (run.isComplete) return;
    const perform = await planning;
    for (const { staged } of run.isJournalled ? keptRuns(run.recordFolder) : [])
      run.warn(
        `the run of ${staged.startedAt} has kept its outputs for --resume. This one starts afresh, and drops them when it publishes`,
      );
    await outputs.checkTogether();
    await perform();
    await lastChecks();
    judgeChecks(run.state, run.recordName);
    await (isTrace ? outputs.abort() : outputs.publishAll());
  };
  const done = work().catch((error: unknown) => run.fail(error));
  try {
    await Promise.race([run.failure, done]);
  } catch (error) {
    await outputs.abort();
    if (!run.isComplete) run.state.error = run.describe(error);
    else run.warn(`every output has been published, in spite of this: ${run.describe(error)}`);
  }
  if (run.isComplete) delete run.state.failedNode;
  run.noteParams();
  await run.cleanUp();
  return run.state;
}
