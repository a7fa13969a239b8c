import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { explain, PACKAGE_ROOT, PlaypenError } from "../../runtime/entries/basics.js";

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

function withoutExample(path: string, text: string): string | undefined {
  if (/^src\/\w+\.csv$/.test(path)) return text.slice(0, text.indexOf("\n") + 1);
  if (path === "README.md") return text.slice(0, text.indexOf("\n## The example"));
  return path.includes("/") ? undefined : text;
}
