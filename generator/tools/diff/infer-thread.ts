// The entry of a thread that infers one large file's types, while the main thread infers the other's.
import { parentPort, workerData } from "node:worker_threads";
import { describeFailure } from "../../../runtime/entries/basics.js";
import { infer } from "../infer/infer.js";
import { opener } from "../infer/probe.js";
import { withScratchRun } from "../scratch-run.js";
import type { InferRequest, InferAnswer } from "./sides.js";

const { path, shown, options } = workerData as InferRequest;
const answer: InferAnswer = await withScratchRun((run) =>
  infer(opener(run, path, options, shown), () => {}),
).then(
  ({ columns }) => ({ columns }),
  (error: unknown) => ({ error: describeFailure(error) }),
);
parentPort?.postMessage(answer);
