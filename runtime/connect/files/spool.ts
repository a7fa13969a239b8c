import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { explain } from "../errors.js";
import type { ByteSource, ByteTarget, Workspace } from "../format.js";

/** A local path with the source's bytes, for a format that cannot be read from start to end. */
export async function localCopy(source: ByteSource, workspace: Workspace): Promise<string> {
  if (source.path !== undefined) return source.path;
  const path = workspace.newPath("input");
  try {
    await writeFile(path, source.chunks(), { mode: 0o600 });
  } catch (error) {
    throw explain(`cannot make a local copy of ${source.name}`, error);
  }
  return path;
}

/** Writes all of a stream, or of a local file, to a target, and closes that. */
export async function pour(bytes: AsyncIterable<Uint8Array> | string, target: ByteTarget): Promise<void> {
  const chunks = typeof bytes === "string" ? (createReadStream(bytes) as AsyncIterable<Buffer>) : bytes;
  for await (const chunk of chunks) await target.write(chunk);
  await target.close();
}
