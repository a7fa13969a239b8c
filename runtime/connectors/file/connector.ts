import type { Store } from "../../connect/connector.js";
import { recoverFile, type FilePlan } from "../../connect/staging/staged-file.js";
import { openFileSink, outputFile } from "./sink.js";
import { openFileSource } from "./source.js";

/** Files on this machine's disks. */
export const file: Store = {
  kind: "store",
  name: "file",
  title: "local",
  writeOptions: [],
  openSource: openFileSource,
  openSink: openFileSink,
  fileOf: outputFile,
  recover: (plan) => recoverFile(plan as FilePlan),
};
