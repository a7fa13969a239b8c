import { pathToFileURL } from "node:url";
import { createRequire, isBuiltin } from "node:module";
import { basename, join, resolve } from "node:path";
import type * as Esbuild from "esbuild";
import { PACKAGE_ROOT, sha256, type Code } from "../../../runtime/entries/basics.js";
import { SourceFile, type Diagnostics } from "../../compiler/diagnostics.js";
import { hasHeader } from "../../compiler/emit/header.js";
import { NO_NODE_CLASS } from "../../compiler/emit/names.js";
import type { DiskView } from "../disk-view.js";
import { readNote, writeNote } from "../notes.js";
import type { BuildFolder } from "./build-folder.js";
import { trackLatePosts } from "./late-posts.js";
import { PACKAGE_NAME, packageImports, relativeUrl } from "./package-imports.js";
import { withoutFiles } from "./syntax.js";

/** One of the user's files, and all of theirs that it imports, as one JavaScript module. */
export interface Bundle {
  readonly path: string;
  /** Its text, without what depends on the machine. */
  readonly code: string;
  readonly reads: Code["reads"];
  /** The paths of the files in it that are not generated. */
  readonly files: readonly string[];
  /** The npm packages that it imports. */
  readonly packages: readonly string[];
}

const OWN_PLACE = /import\.meta|__dirname|__filename/;
const SOURCE_MAP = /^\/\/# sourceMappingURL=.*/m;

let bundled = 0;

/** Gives each file its own `import.meta`, and CommonJS code its `require`. */
const BANNER = `import { createRequire as __createRequire } from "node:module";
import { fileURLToPath as __pathOf } from "node:url";
const require = __createRequire(import.meta.url);
const __metaOf = (path) => {
  const { href: url } = new URL(path, import.meta.url);
  const resolve = (name) => (/^[./]/.test(name) ? new URL(name, url).href : import.meta.resolve(name));
  return { url, filename: __pathOf(url), dirname: __pathOf(new URL(".", url)).slice(0, -1), resolve };
};`;

/** Bundles `entry` in a folder. Gives nothing, and reports why, if the user's code does not parse. */
export async function bundleFile(
  view: DiskView,
  entry: string,
  folder: BuildFolder,
  diagnostics: Diagnostics,
): Promise<Bundle | undefined> {
  // An `import` would have Node scan the whole package for its exports first.
  const esbuild = createRequire(import.meta.url)("esbuild") as typeof Esbuild;
  const name = `${entry.replaceAll(/\W/g, "_").slice(-80)}-${++bundled}.mjs`;
  try {
    const { outputFiles, metafile } = await esbuild.build({
      absWorkingDir: view.root,
      entryPoints: [resolve(view.root, entry)],
      outfile: join(folder.path, name),
      write: false,
      metafile: true,
      bundle: true,
      platform: "node",
      // These two make it find in a package what Node would.
      conditions: [],
      mainFields: ["main"],
      format: "esm",
      target: `node${process.versions.node}`,
      sourcemap: "inline",
      sourcesContent: false,
      logLevel: "silent",
      banner: { js: BANNER },
      define: { "import.meta": "__meta", __dirname: "__meta.dirname", __filename: "__meta.filename" },
      plugins: [ownRuntime, packageImports(view, folder.path), sourcesFrom(view, folder.path)],
    });
    const text = outputFiles[0]?.text ?? "";
    const generated = Object.keys(metafile.inputs).filter((path) => hasHeader(view.text(path) ?? ""));
    const tracked = await trackLatePosts(text, generated, view.root, folder.path);
    return {
      path: folder.write(name, tracked),
      reads: await readsOf(view.root, entry, withoutFiles(tracked.replace(SOURCE_MAP, ""), generated)),
      code: text
        .replace(SOURCE_MAP, "")
        .replaceAll(pathToFileURL(PACKAGE_ROOT).href, "")
        .replaceAll("\r\n", "\n"),
      files: Object.keys(metafile.inputs).filter(
        (path) => !generated.includes(path) && view.text(path) !== undefined,
      ),
      packages: Object.values(metafile.outputs)
        .flatMap(({ imports }) => imports)
        .flatMap(({ path: name }) => (isBuiltin(name) ? [] : (PACKAGE_NAME.exec(name)?.[0] ?? []))),
    };
  } catch (error) {
    if (!(error instanceof Error && "errors" in error)) throw error;
    for (const message of error.errors as Esbuild.Message[]) report(view, message, diagnostics);
    return undefined;
  }
}

/** They follow from the code alone, and its parser is slow to load. */
async function readsOf(root: string, entry: string, code: string): Promise<Code["reads"]> {
  const [name, digest] = [`${basename(entry)} reads`, sha256(code)];
  const note = readNote<{ digest: string; reads: Code["reads"] }>(root, name);
  if (note?.digest === digest) return note.reads;
  const reads = (await import("./row-reads.js")).rowReads(code);
  writeNote(root, name, { digest, reads });
  return reads;
}

// The bundle must share this installation's runtime, whatever the playpen has installed.
const ownRuntime: Esbuild.Plugin = {
  name: "playpen-runtime",
  setup(bundler): void {
    bundler.onResolve({ filter: /^playpen-gen(?:\/\w+)?$/ }, ({ path }) => ({
      path: pathToFileURL(createRequire(import.meta.url).resolve(path)).href,
      external: true,
    }));
  },
};

/** Takes the text of each code file from a view. */
function sourcesFrom(view: DiskView, folder: string): Esbuild.Plugin {
  return {
    name: "playpen-sources",
    setup(bundler): void {
      bundler.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, ({ path }) => {
        const text = view.text(path);
        // The first line has to take the declaration, so that every other keeps its number.
        return text === undefined
          ? undefined
          : { contents: prefixOf(view, folder, path) + text.replace(/^#!/, "//"), loader: "default" };
      });
    },
  };
}

function prefixOf(view: DiskView, folder: string, path: string): string {
  if (!OWN_PLACE.test(view.text(path) ?? "")) return "";
  return `var __meta = __metaOf(${JSON.stringify(relativeUrl(folder, path))});`;
}

function report(view: DiskView, { text, location }: Esbuild.Message, diagnostics: Diagnostics): void {
  const stub = /^No matching export in "(.*U\.ts)" for import "default"/.exec(text)?.[1];
  if (stub !== undefined) return diagnostics.error("stub", stub, NO_NODE_CLASS);
  if (location === null) return diagnostics.error("typescript", "src", text);
  const file = new SourceFile(location.file, view.text(location.file) ?? "");
  const lineStart = file.text.split("\n", location.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
  // esbuild counts columns in bytes.
  const column = Buffer.from(location.lineText).subarray(0, location.column).toString().length;
  const added = /^var __meta = .*?"\);/.exec(location.lineText)?.[0].length ?? 0;
  return diagnostics.error("typescript", file.at(lineStart + column - added), text);
}
