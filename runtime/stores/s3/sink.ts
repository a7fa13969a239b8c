import { parseOptions } from "../../steps/options.js";
import { s3WriteOptions } from "../dialects.js";
import { writeAs } from "../file-kind.js";
import { stagedSink } from "../staged-sink.js";
import type { Endpoint, Sink } from "../store.js";
import { Appender } from "./append.js";
import { S3Object } from "./object.js";
import { StagedObject } from "./staged-object.js";

/** Opens an S3 output, and checks its bucket. */
export async function openS3Sink(endpoint: Endpoint): Promise<Sink> {
  const { path, table, options, run } = endpoint;
  const { mode } = parseOptions(s3WriteOptions, options);
  const object = await S3Object.at(endpoint);
  const appender = mode === "append" ? new Appender(object, endpoint) : undefined;
  const writing = appender?.writing ?? writeAs(path.text, table, options, run);
  const staged = new StagedObject(object, run.scratch, appender);
  await staged.check();
  return stagedSink(staged, writing, run);
}
