import { SourceMap, type SourceMapPayload } from "node:module";
import { relative, resolve } from "node:path";
import { builtFile } from "../../../runtime/entries/basics.js";
import { withoutFiles } from "./syntax.js";

/** Code with none of these calls nothing later, or only from a method that the run awaits. */
const MAY_DEFER =
  /=>|\bfunction\b|\.bind\(|\basync (?!(?:init|worker|group|term)\()|\.(?:init|worker|group|term)\b/;

/**
 * Has a bundle tell the run of each piece of work that could still post, so that a missing `await` fails whatever the
 * delay, and a timer or connection that never posts holds nothing up. Every line keeps its number.
 */
export async function trackLatePosts(
  bundle: string,
  generated: readonly string[],
  root: string,
  folder: string,
): Promise<string> {
  const mapAt = bundle.lastIndexOf("//# sourceMappingURL=");
  const own = withoutFiles(bundle.slice(0, mapAt), generated);
  if (!/\b(?:post|async|then)\b/.test(own) || !MAY_DEFER.test(own)) return bundle;
  const insertions = (await import("./posting-code.js")).trackingFor(own);
  if (insertions.length === 0) return bundle;

  const map = new SourceMap(
    JSON.parse(
      Buffer.from(bundle.slice(bundle.indexOf(",", mapAt)), "base64").toString(),
    ) as SourceMapPayload,
  );
  let [result, done] = [
    `import { pendingWork as __work } from ${JSON.stringify(builtFile("engine/pending").href)}; `,
    0,
  ];
  for (const { at, text, site } of insertions) {
    const entry = site && map.findEntry(site.line - 1, site.column);
    const place =
      entry && "originalSource" in entry
        ? `${relative(root, resolve(folder, decodeURIComponent(entry.originalSource))).replaceAll("\\", "/")}:${entry.originalLine + 1}`
        : "an unknown place";
    result += bundle.slice(done, at) + text.replace("SITE", () => JSON.stringify(place));
    done = at;
  }
  return result + bundle.slice(done);
}
