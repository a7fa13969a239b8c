import type { Store } from "../../connect/connector.js";
import { recoverFile, type FilePlan } from "../../connect/staging/staged-file.js";
import { findFileTargets, openFileSink, outputFile } from "./sink.js";
import { findFileSources, openFileSource } from "./source.js";

/** Files on this machine's disks. */
export const file: Store = {
  kind: "store",
  name: "file",
  title: "local",
  writeOptions: [],
  openSource: openFileSource,
  openSink: openFileSink,
  findSources: findFileSources,
  findTargets: findFileTargets,
  fileOf: outputFile,
  recover: (plan) => recoverFile(plan as FilePlan),
};
