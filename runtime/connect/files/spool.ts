import { writeFile } from "node:fs/promises";
import { explain } from "../errors.js";
import type { ByteSource, Workspace } from "../format.js";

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
