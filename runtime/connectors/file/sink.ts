import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Endpoint, LocalFile, Occupant, Sink } from "../../connect/connector.js";
import { isCompressed, writeAs } from "../../connect/files/file-kind.js";
import { fileIdentity } from "../../connect/files/paths.js";
import { filesAt } from "../../connect/files/pattern.js";
import { checkWritable } from "../../connect/files/protected.js";
import { formatOf, formatOfPath, isGzipName } from "../../connect/lookup.js";
import { removing, StagedFile } from "../../connect/staging/staged-file.js";
import { stagedSink } from "../../connect/staging/staged-sink.js";
import { PlaypenError } from "../../core/errors.js";

/** The file of a local output, which is under the run's folder unless its path is absolute. */
export function outputFile({ path, options, run }: Pick<Endpoint, "path" | "options" | "run">): LocalFile {
  if (/(^|[/\\])$/.test(path.text)) throw new PlaypenError(`the target "${path.shown}" has no file name`);
  const hasEnding =
    formatOfPath(run.connectors, path.text) ||
    isGzipName(path.text) ||
    (options.db && basename(path.text).includes("."));
  const gzip = isCompressed(path.text, options) && !isGzipName(path.text) ? ".gz" : "";
  const ending = (hasEnding ? "" : formatOf(run.connectors, path.text, options.db).endings[0]) + gzip;
  const name = isAbsolute(path.text) ? path.shown : join(relative(run.root, run.outputFolder), path.shown);
  return { path: resolve(run.outputFolder, path.text + ending), name: (name + ending).replaceAll("\\", "/") };
}

/** Opens a local output. */
export function openFileSink(endpoint: Endpoint): Sink {
  const { options, table, run } = endpoint;
  const { path, name } = outputFile(endpoint);
  checkWritable(run.root, path, name);
  return {
    ...stagedSink(new StagedFile(path, name, run.scratch), writeAs(path, table, options, run), run),
    file: path,
  };
}

/** The files that are at an output's path with slots in it. */
export async function findFileTargets(endpoint: Endpoint): Promise<Occupant[]> {
  const { root, scratch } = endpoint.run;
  return filesAt(outputFile(endpoint)).map(({ path, name }) => ({
    name,
    identity: fileIdentity(path),
    target: { key: fileIdentity(path), folder: dirname(path), needsLock: true },
    removal: () => (checkWritable(root, path, name), removing(name, path, scratch)),
  }));
}
