import { readdirSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { codeOf, didYouMean, list, PlaypenError } from "../errors.js";
import { formatOfPath, isGzipName } from "../formats/formats.js";
import { formatOf, isCompressed, readAs } from "./file-kind.js";
import { localBytes } from "./local-bytes.js";
import { fileIdentity } from "./staged-file.js";
import type { Endpoint, Source } from "./store.js";

/** Finds a local input: in `input/`, then the playpen's root, then along `lookthroughpath`, then among what the run has published. */
export function openFileSource({ path, options, table, run }: Endpoint): Source {
  const folders = isAbsolute(path.text) ? [""] : ["input", "", ...run.job.lookthroughpath];
  const usual =
    formatOfPath(path.text) || isGzipName(path.text) ? "" : formatOf(path.text, options).endings[0];
  const wantsGzip = !isGzipName(path.text) && isCompressed(path.text, options);
  // Endings to try. Two in one group are equally likely, so finding both is a doubt.
  const groups = wantsGzip
    ? [[`${usual}.gz`], [""]]
    : usual
      ? [[usual, `${usual}.gz`], [""]]
      : [[""], [".gz"]];
  const own = relative(run.root, run.outputFolder);
  for (const folder of [...folders, own]) {
    const shown = (ending: string): string => join(folder, path.shown + ending).replaceAll("\\", "/");
    const real = (ending: string): string => resolve(run.root, folder, path.text + ending);
    for (const endings of groups) {
      const [ending, other] = endings.filter(
        (candidate) =>
          isFile(real(candidate)) &&
          (folders.includes(folder) || run.outputs.hasPublished(fileIdentity(real(candidate)))),
      );
      if (ending === undefined) continue;
      if (other !== undefined) {
        throw new PlaypenError(
          `both ${shown(ending)} and ${shown(other)} exist; write the ending of the one to read`,
        );
      }
      return readAs(real(ending), localBytes(real(ending), shown(ending)), table, options, run);
    }
  }
  const places = list(folders.map((folder) => (folder === "" ? "the playpen's root" : `${folder}/`)));
  const neighbours = folders.flatMap((folder) => namesIn(dirname(resolve(run.root, folder, path.text))));
  const near = path.text === path.shown ? didYouMean(basename(path.text) + usual, neighbours) : "";
  throw new PlaypenError(
    `cannot find ${path.shown}${usual}${isAbsolute(path.text) ? "" : ` in ${places}`}${near}`,
  );
}

function isFile(path: string): boolean {
  try {
    return !statSync(path).isDirectory();
  } catch (error) {
    // A file that may be there but cannot be looked at must not give way to one further along.
    return !["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "");
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
