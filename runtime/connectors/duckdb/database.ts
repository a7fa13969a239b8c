import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Context } from "../../connect/connector.js";
import type { Database } from "../../connect/database/database.js";
import { fileIdentity, followLinks, isPresent } from "../../connect/files/paths.js";
import { frameWriter } from "../../connect/format.js";
import { DIALECT } from "./dialect.js";
import { FileHandle } from "./file-handle.js";

/** A DuckDB file: in the playpen's root unless its path is absolute, or it is only in `input/`. */
export function duckdbFile(file: string, run: Context): Database {
  const candidates = [resolve(run.root, file), resolve(run.root, "input", file)];
  const path = candidates.find((candidate) => isPresent(candidate, file)) ?? resolve(run.root, file);
  const identity = `duckdb ${fileIdentity(path)}`;
  const handle = run.shared(identity, () => new FileHandle(path, file, run));
  return {
    identity,
    location: identity,
    file: followLinks(path),
    isAbsent: !existsSync(path),
    connect: (purpose) => handle.connect(purpose),
    ...DIALECT,
    placeholder: (index) => `$${index + 1}`,
    stage: frameWriter,
  };
}
