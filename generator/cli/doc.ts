import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { explain, PlaypenError } from "../../runtime/entries/basics.js";
import { hasHeader } from "../compiler/emit/header.js";
import { generate } from "../compiler/generate.js";
import { findPlaypen, readSources } from "../project/find.js";
import { replaceFile } from "../project/replace-file.js";
import { docPage } from "../tools/pages/doc.js";
import { printDiagnostics, refuse, summarize } from "./print.js";

const PAGE = "docs/index.html";

/** `gen doc`. */
export async function docCommand(): Promise<number> {
  const root = findPlaypen(process.cwd());
  const generation = await generate(await readSources(root));
  if (generation.diagnostics.errorCount > 0) return refuse(generation.diagnostics);
  printDiagnostics(generation.diagnostics);
  const [path, page] = [join(root, PAGE), docPage(basename(root), generation)];
  try {
    if (existsSync(path) && !hasHeader(readFileSync(path, "utf8")))
      throw new PlaypenError(`${PAGE} is there already, and lacks the generated header; move it away`);
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, page);
  } catch (error) {
    throw explain(`cannot write ${PAGE}`, error);
  }
  summarize(`Wrote ${PAGE}`);
  return 0;
}
