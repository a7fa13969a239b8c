import { PlaypenError } from "../../errors.js";
import { readAs } from "../file-kind.js";
import type { Endpoint, Source } from "../store.js";
import { explainS3 } from "./failure.js";
import { S3Object } from "./object.js";

/** Finds an S3 input, and holds it to the version that is there now. */
export async function openS3Source(endpoint: Endpoint): Promise<Source> {
  const { path, table, options, run } = endpoint;
  const object = await S3Object.at(endpoint);
  const version = await object
    .current()
    .catch((error: unknown) => Promise.reject(explainS3(`cannot read ${object.name}`, error)));
  if (version === undefined) throw new PlaypenError(`cannot read ${object.name}: there is no such object`);
  return readAs(path.text, object.bytes(version), table, options, run);
}
