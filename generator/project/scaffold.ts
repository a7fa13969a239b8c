import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { explain, PACKAGE_ROOT, PlaypenError } from "../../runtime/entries/basics.js";
import { DICTIONARY, TABLES } from "../compiler/sources.js";

const TEMPLATE = join(PACKAGE_ROOT, "playpen-template");

/** Writes a new playpen's own files into a folder that has none. `shown` names it in messages. */
export function scaffold(folder: string, shown: string, withExample: boolean): void {
  try {
    // A repository that has just been made or cloned counts as empty.
    if (existsSync(folder) && readdirSync(folder).some((name) => name !== ".git")) {
      throw new PlaypenError(`${shown} already has files; give a new or empty folder`);
    }
    mkdirSync(join(folder, "input"), { recursive: true });
    for (const entry of readdirSync(TEMPLATE, { recursive: true, encoding: "utf8" })) {
      if (statSync(join(TEMPLATE, entry)).isDirectory()) continue;
      const path = entry.replaceAll("\\", "/");
      const text = readFileSync(join(TEMPLATE, entry), "utf8");
      const contents = withExample ? text : withoutExample(path, text);
      if (contents === undefined) continue;
      // npm leaves any .gitignore out of a package.
      const target = join(folder, path === "gitignore" ? ".gitignore" : path);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, contents);
    }
  } catch (error) {
    throw explain(`cannot make a playpen in ${shown}`, error);
  }
}

/** Writes those of the two schema files that a project lacks, each with only its header. Gives their paths. */
export function addSchemaFiles(folder: string): string[] {
  const lacking = [DICTIONARY, TABLES].filter((path) => !existsSync(join(folder, path)));
  if (lacking.length === 0) throw new PlaypenError(`${DICTIONARY} and ${TABLES} are here already`);
  for (const path of lacking) {
    try {
      mkdirSync(join(folder, dirname(path)), { recursive: true });
      writeFileSync(
        join(folder, path),
        withoutExample(path, readFileSync(join(TEMPLATE, path), "utf8")) ?? "",
        { flag: "wx" },
      );
    } catch (error) {
      throw explain(`cannot write ${path}`, error);
    }
  }
  return lacking;
}

function withoutExample(path: string, text: string): string | undefined {
  if (/^src\/\w+\.csv$/.test(path)) return text.slice(0, text.indexOf("\n") + 1);
  if (path === "README.md") return text.slice(0, text.indexOf("\n## The example"));
  return path.includes("/") ? undefined : text;
}
