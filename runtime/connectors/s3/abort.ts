import { AbortMultipartUploadCommand } from "@aws-sdk/client-s3";
import { connect, type Connection } from "./client.js";
import { causeOf, nameOf } from "./failure.js";
import type { OpenUpload } from "./leftovers.js";

// Clearing up holds back the end of a run, also after Ctrl-C.
const PATIENCE_MS = 5000;

/** Drops an upload, unless it is gone already. */
export async function abortUpload({ client }: Connection, { bucket, key, id }: OpenUpload): Promise<void> {
  const abortSignal = AbortSignal.timeout(PATIENCE_MS);
  try {
    await client.send(new AbortMultipartUploadCommand({ Bucket: bucket, Key: key, UploadId: id }), {
      abortSignal,
    });
  } catch (error) {
    if (["NoSuchUpload", "NoSuchBucket"].includes(nameOf(error))) return;
    throw abortSignal.aborted ? new Error("the server did not answer in time") : error;
  }
}

/** Drops an upload that a run has left, or else gives the reason why it is still open. */
export async function clearUpload(upload: OpenUpload): Promise<string | undefined> {
  let connection: Connection | undefined;
  try {
    connection = await connect();
    if (connection.server !== upload.server) return "it is on another endpoint";
    await abortUpload(connection, upload);
    return undefined;
  } catch (error) {
    return causeOf(error);
  } finally {
    connection?.client.destroy();
  }
}
