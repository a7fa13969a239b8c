import { PlaypenError } from "../errors.js";
import { refuseUnknown } from "../steps/options.js";
import { dialectsOf, isDatabase, isS3, type Direction } from "./dialects.js";
import { openFileSink } from "./file-sink.js";
import { openFileSource } from "./file-source.js";
import type { Endpoint, Sink, Source } from "./store.js";

/** Finds what an `in` statement reads. */
export async function openSource(endpoint: Endpoint): Promise<Source> {
  check("in", endpoint);
  return openFileSource(endpoint);
}

/** Opens what an `out` statement writes. Nothing there changes yet. */
export async function openSink(endpoint: Endpoint): Promise<Sink> {
  check("out", endpoint);
  return openFileSink(endpoint);
}

function check(direction: Direction, { path, options }: Endpoint): void {
  for (const { title, schemas } of dialectsOf(direction, path.text.replaceAll("*", "_"), options.db)) {
    refuseUnknown(options, schemas, title);
  }
  if (isDatabase(options.db)) {
    throw new PlaypenError(
      `${path.shown} names a database table, and this version has no database connectors; for a file, add db=csv`,
    );
  }
  if (isS3(path.text))
    throw new PlaypenError(`${path.shown} names an S3 object, and this version has no S3 connector`);
}
