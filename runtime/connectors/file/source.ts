import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Endpoint, LocalFile, Match, PublishedFile, Source } from "../../connect/connector.js";
import { AbsentError, didYouMean } from "../../connect/errors.js";
import { isCompressed, readAs } from "../../connect/files/file-kind.js";
import { localBytes } from "../../connect/files/local-bytes.js";
import { fileIdentity, isPresent, isWithin } from "../../connect/files/paths.js";
import { inNameOrder, isPattern, localMatches, matches, parsePattern } from "../../connect/files/pattern.js";
import { formatOf, formatOfPath, isGzipName } from "../../connect/lookup.js";
import { PlaypenError } from "../../core/errors.js";

/**
 * Finds a local input: among the outputs that the run has published, then in `input/`, then in the playpen's root,
 * then along `lookthroughpath`.
 */
export function openFileSource({ path, options, table, run, publishedAt, willRead }: Endpoint): Source {
  const folders = isAbsolute(path.text) ? [""] : ["input", "", ...run.job.lookthroughpath];
  const usual =
    formatOfPath(run.connectors, path.text) || isGzipName(path.text)
      ? ""
      : formatOf(run.connectors, path.text, options.db).endings[0];
  const wantsGzip = !isGzipName(path.text) && isCompressed(path.text, options);
  // Endings to try. Two in one group are equally likely, so finding both is a doubt.
  const groups = wantsGzip
    ? [[`${usual}.gz`], [""]]
    : usual
      ? [[usual, `${usual}.gz`], [""]]
      : [[""], [".gz"]];
  const search = (
    within: readonly string[],
    look: (file: LocalFile) => PublishedFile | undefined,
  ): PublishedFile | undefined => {
    for (const folder of within) {
      for (const endings of groups) {
        const [found, other] = endings.flatMap((ending) => {
          const name = join(folder, path.shown + ending).replaceAll("\\", "/");
          return look({ path: resolve(run.root, folder, path.text + ending), name }) ?? [];
        });
        if (found !== undefined && other !== undefined)
          throw new PlaypenError(
            `both ${found.name} and ${other.name} exist; write the ending of the one to read`,
          );
        if (found !== undefined) return found;
      }
    }
    return undefined;
  };
  const own = isAbsolute(path.text) ? [] : [relative(run.root, run.outputFolder)];
  const found =
    search([...own, ...folders], (file) => publishedAt?.(file.path)) ??
    search(folders, (file) => (isFile(file) ? file : undefined));
  if (found !== undefined) {
    willRead?.(() => fileIdentity(found.path));
    return readAs(found.path, localBytes(found.bytes ?? found.path, found.name), table, options, run);
  }

  const places = folders.map((folder) => (folder === "" ? "the playpen's root" : `${folder}/`)).join(" or ");
  const neighbours = folders.flatMap((folder) => namesIn(dirname(resolve(run.root, folder, path.text))));
  const near = path.text === path.shown ? didYouMean(basename(path.text) + usual, neighbours) : "";
  throw new AbsentError(
    `cannot find ${path.shown}${usual}${isAbsolute(path.text) ? "" : ` in ${places}`}${near}`,
  );
}

/** Finds the matches of a pattern, in the first of the same places that has any. */
export async function findFileSources({
  path,
  options,
  table,
  run,
  publishedAt,
  published,
  willRead,
}: Endpoint): Promise<Match[] | undefined> {
  const folders = isAbsolute(path.text) ? [""] : ["input", "", ...run.job.lookthroughpath];
  if (folders.some((folder) => existsSync(resolve(run.root, folder, path.text)))) return undefined;
  const pattern = parsePattern(path.text);
  const shown =
    path.text === path.shown || isPattern(path.shown) ? parsePattern(path.shown).folder : `${path.shown}: `;
  const search = (folder: string): Array<LocalFile & { own: string }> => {
    const base = resolve(run.root, folder, pattern.folder);
    // A trace publishes only in pretence, so its files are not on the disk.
    const ours = (published?.() ?? [])
      .filter((file) => isWithin(base, file))
      .map((file) => relative(base, file).replaceAll(sep, "/"))
      .filter((own) => matches(pattern, own));
    return inNameOrder([...new Set([...localMatches(pattern, base), ...ours])]).map((own) => ({
      own,
      path: join(base, own),
      name: join(folder, shown + own).replaceAll("\\", "/"),
    }));
  };
  let found = isAbsolute(path.text)
    ? []
    : search(relative(run.root, run.outputFolder)).filter((file) => publishedAt?.(file.path));
  for (const folder of folders) if (found.length === 0) found = search(folder);
  return found.map(({ own, path: file, name }) => {
    const bytes = localBytes(publishedAt?.(file)?.bytes ?? file, name);
    willRead?.(() => fileIdentity(file));
    return {
      name: own,
      shown: name,
      size: bytes.size ?? 0,
      version: bytes.version,
      open: () => readAs(file, bytes, table, options, run),
    };
  });
}

function isFile({ path, name }: LocalFile): boolean {
  return isPresent(path, `cannot read ${name}`) && !(existsSync(path) && statSync(path).isDirectory());
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
