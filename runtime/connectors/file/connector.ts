import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Store } from "../../connect/connector.js";
import { localBytes } from "../../connect/files/local-bytes.js";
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
  async bytesAt({ text, shown }, { root }) {
    const path = resolve(root, text);
    return existsSync(path) ? localBytes(path, shown) : undefined;
  },
  fileOf: outputFile,
  recover: (plan) => recoverFile(plan as FilePlan),
};
