// For the generator: making a run in a thread of its own, and its record.
export * from "../connect/params/resolved.js";
export * from "../engine/run/estimate.js";
export * from "../engine/run/gauges.js";
export * from "../engine/run/record.js";
export * from "../engine/run/run-thread.js";
export * from "../engine/run/supervise.js";
export * from "../engine/run/history.js";
export * from "../engine/commit/journal.js";
export type * from "../engine/trace/model.js";
