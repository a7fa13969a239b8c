// `playpen-gen`: what a program calls in place of the command line.
export type { Reading as Progress, RunRecord, StepRecord } from "../runtime/entries/supervisor.js";
export { generate, type GenerateResult } from "./api/generate.js";
export { run, type RunOptions } from "./api/run.js";
export type { Problem } from "./compiler/format-diagnostics.js";
