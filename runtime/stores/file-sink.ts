import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { PlaypenError } from "../errors.js";
import { formatOfPath, isGzipName } from "../formats/formats.js";
import { formatOf, isCompressed, writeAs } from "./file-kind.js";
import { StagedFile } from "./staged-file.js";
import { stagedSink } from "./staged-sink.js";
import type { Endpoint, Sink } from "./store.js";

/** Opens a local output, under the run's folder unless its path is absolute. */
export function openFileSink({ path, options, table, run }: Endpoint): Sink {
  const hasEnding =
    formatOfPath(path.text) || isGzipName(path.text) || (options.db && basename(path.text).includes("."));
  const gzip = isCompressed(path.text, options) && !isGzipName(path.text) ? ".gz" : "";
  const ending = (hasEnding ? "" : formatOf(path.text, options).endings[0]) + gzip;
  const name =
    (isAbsolute(path.text) ? path.shown : join(relative(run.root, run.outputFolder), path.shown)) + ending;
  const target = resolve(run.outputFolder, path.text + ending);
  if (/(^|[/\\])$/.test(path.text)) throw new PlaypenError(`the target "${path.shown}" has no file name`);
  if (
    !relative(run.recordFolder, target).startsWith("..") &&
    !isAbsolute(relative(run.recordFolder, target))
  ) {
    throw new PlaypenError(`cannot write ${name}: _run/ holds the run's own records`);
  }
  const file = new StagedFile(target, name.replaceAll("\\", "/"), run.scratch);
  return stagedSink(file, writeAs(target, table, options, run), run);
}
