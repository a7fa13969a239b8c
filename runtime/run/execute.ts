import { InDoubtError } from "../errors.js";
import type { Process } from "../flow/process.js";
import { runFlow } from "../flow/run-flow.js";
import type { RunState } from "./record.js";
import type { Run } from "./run.js";

/** Runs a process, awaits `settle`, and publishes. A failure is returned in the state, not thrown. */
export async function execute(
  run: Run,
  load: () => Promise<Process>,
  settle?: () => Promise<void>,
): Promise<RunState> {
  const work = async (): Promise<void> => {
    await runFlow(await load(), run);
    await settle?.();
    if (!run.hasFailed) await run.outputs.publishAll();
  };
  const done = work().catch((error: unknown) => run.fail(error));
  try {
    await Promise.race([run.failure, done]);
  } catch (error) {
    await run.outputs.abort();
    if (error instanceof Error && error.cause instanceof InDoubtError) run.state.inDoubt = true;
    run.state.error = run.describe(error);
  }
  await run.cleanUp();
  return run.state;
}
