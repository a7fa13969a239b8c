import type { Context, Endpoint, Source } from "../../connect/connector.js";
import { AbsentError } from "../../connect/errors.js";
import { readAs } from "../../connect/files/file-kind.js";
import { isGzipped } from "../../connect/files/gzip.js";
import type { ByteSource } from "../../connect/format.js";
import type { Expanded } from "../../connect/params/params.js";
import { explainLookup } from "./failure.js";
import { S3Object, type Version } from "./object.js";

/** Finds an S3 input, and holds it to the version that is there now. */
export async function openS3Source(endpoint: Endpoint): Promise<Source> {
  const { path, table, options, run } = endpoint;
  const object = await S3Object.at(endpoint);
  const version = await currentVersion(object);
  if (version === undefined) throw new AbsentError(`cannot read ${object.name}: there is no such object`);
  endpoint.willRead?.(() => object.identity);
  const bytes = object.bytes(version);
  const isEncoded = /\bgzip\b/i.test(version.headers.ContentEncoding ?? "") && (await isGzipped(bytes));
  return readAs(path.text, bytes, table, isEncoded ? { ...options, compress: "true" } : options, run);
}

/** The bytes of the object at a path, if there is one. */
export async function objectBytes(path: Expanded, run: Context): Promise<ByteSource | undefined> {
  const object = await S3Object.at({ path, run });
  const version = await currentVersion(object);
  return version && object.bytes(version);
}

function currentVersion(object: S3Object): Promise<Version | undefined> {
  return object
    .current()
    .catch((error: unknown) => Promise.reject(explainLookup(`cannot read ${object.name}`, error)));
}
