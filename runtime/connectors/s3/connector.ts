import type { Store } from "../../connect/connector.js";
import { clearUploads } from "./clear.js";
import type { RemovalPlan } from "./listing.js";
import { s3WriteOptions } from "./options.js";
import type { ObjectPlan } from "./staged-object.js";

/** Objects in S3. */
export const s3: Store = {
  kind: "store",
  name: "s3",
  title: "S3",
  scheme: "s3",
  writeOptions: [s3WriteOptions],
  openSource: async (endpoint) => (await import("./source.js")).openS3Source(endpoint),
  openSink: async (endpoint) => (await import("./sink.js")).openS3Sink(endpoint),
  findSources: async (endpoint) => (await import("./listing.js")).findObjectSources(endpoint),
  findTargets: async (endpoint) => (await import("./listing.js")).findObjectTargets(endpoint),
  bytesAt: async (path, run) => (await import("./source.js")).objectBytes(path, run),
  recover: async (plan, run) =>
    "removes" in plan
      ? (await import("./listing.js")).recoverRemoval(plan as RemovalPlan, run)
      : (await import("./sink.js")).recoverObject(plan as ObjectPlan, run),
  clear: clearUploads,
};
