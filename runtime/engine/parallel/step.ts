import { PlaypenError } from "../../connect/errors.js";
import type { Placement } from "../../hosts/nats/remote.js";
import { ThreadPool } from "../../hosts/threads/pool.js";
import type { StepContext } from "../flow/context.js";
import type { Run } from "../run/run.js";
import type { Sizing } from "../sizing.js";
import { usesEnv } from "../step-options.js";
import type { Work } from "../steps/plan.js";
import { Coordinator } from "./coordinator.js";
import type { Pool } from "./protocol.js";

/** Plans a node that runs as several instances, here or on workers. They start loading now. */
export async function planParallel(
  context: StepContext,
  { instances, alias }: Sizing,
  process: string,
): Promise<Work> {
  const { step, flow } = context;
  if (alias !== undefined && step.where !== undefined && usesEnv(step)) {
    throw new PlaypenError(
      "its where runs on the workers, and env parameters never cross the broker; use a var",
    );
  }
  const pool =
    alias === undefined
      ? new ThreadPool(instances, flow.run)
      : await openRemotePool({ process, step: step.name, alias, instances }, flow.run);
  return async () => {
    const coordinator = new Coordinator(context, pool);
    await pool.begin(await coordinator.setUp());
    await coordinator.run();
  };
}

/** A local run never loads the broker's client. */
async function openRemotePool(placement: Placement, run: Run): Promise<Pool> {
  const { RemotePool } = await import("../../hosts/nats/remote.js");
  return (await RemotePool.connect(placement, run)).open();
}
