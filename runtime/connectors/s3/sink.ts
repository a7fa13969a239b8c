import { dirname } from "node:path";
import {
  plainSpec,
  type Context,
  type Endpoint,
  type EndpointSpec,
  type Sink,
} from "../../connect/connector.js";
import { writeAs } from "../../connect/files/file-kind.js";
import { parseOptions } from "../../connect/options.js";
import type { Recovery } from "../../connect/staging/change.js";
import { Scratch } from "../../connect/staging/scratch.js";
import { stagedSink } from "../../connect/staging/staged-sink.js";
import { PlaypenError } from "../../core/errors.js";
import { abortUpload } from "./abort.js";
import { Appender } from "./append.js";
import { explainS3 } from "./failure.js";
import { openUploads } from "./leftovers.js";
import { S3Object } from "./object.js";
import { s3WriteOptions } from "./options.js";
import { StagedObject, type ObjectPlan } from "./staged-object.js";

/** Opens an S3 output, and checks its bucket. */
export async function openS3Sink(endpoint: Endpoint): Promise<Sink> {
  const { path, table, options, run } = endpoint;
  const origin = plainSpec(endpoint);
  const object = await S3Object.at(endpoint);
  const appender = appenderOf(object, origin, run);
  const writing = appender?.writing(endpoint) ?? writeAs(path.text, table, options, run);
  const staged = new StagedObject(object, run.scratch, appender, origin);
  await staged.check();
  return stagedSink(staged, writing, run);
}

/** Finds the upload of a run that stopped while publishing. */
export async function recoverObject(plan: ObjectPlan, run: Context): Promise<Recovery> {
  const object = await S3Object.at({ path: plan.path, run });
  if (object.connection.server !== plan.server)
    throw new PlaypenError(`${object.name} is on another S3 endpoint`);
  const appender = appenderOf(object, plan, run);
  if (appender !== undefined) appender.hasRows = plan.hasRows;
  const staged = new StagedObject(object, run.scratch, appender, plan, plan);
  return {
    async isMade(receipt): Promise<boolean | undefined> {
      // The request that completes an upload may still be on its way.
      for (const upload of openUploads(new Scratch(dirname(plan.staged))).filter(
        ({ key }) => key === object.address.Key,
      ))
        await abortUpload(object.connection, upload).catch((error: unknown) =>
          Promise.reject(explainS3(`cannot reach ${object.name}`, error)),
        );
      return staged.isMade(receipt);
    },
    version: () => staged.version,
    redo: () => staged.prepare().then(() => staged),
  };
}

function appenderOf(object: S3Object, origin: EndpointSpec, run: Context): Appender | undefined {
  return parseOptions(s3WriteOptions, origin.options).mode === "append"
    ? new Appender(object, origin, run)
    : undefined;
}
