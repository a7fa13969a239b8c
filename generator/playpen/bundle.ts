import { mkdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { build, stop, type Message, type Plugin } from "esbuild";
import { explain } from "../../runtime/errors.js";
import { threadFile } from "../../runtime/package-root.js";
import { SourceFile, type Diagnostics } from "../diagnostics.js";
import { NO_NODE_CLASS } from "../emit/names.js";
import { replaceFile } from "./replace-file.js";

/** One of the user's files, and all of theirs that it imports, as one JavaScript module. */
export interface Bundle {
  readonly path: string;
  /** Its text, without what depends on the machine. */
  readonly code: string;
  /** The files that went into it. */
  readonly inputs: readonly string[];
  /** The npm packages that it imports. */
  readonly packages: readonly string[];
}

const PACKAGE_NAME = /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/;

// The bundle must share this installation's runtime, whatever the playpen has installed.
const ownRuntime: Plugin = {
  name: "playpen-runtime",
  setup(bundler): void {
    bundler.onResolve({ filter: /^playpen-gen\/(?:runtime|testing)$/ }, ({ path }) => ({
      path: threadFile(path.endsWith("testing") ? "testing" : "index").href,
      external: true,
    }));
  },
};

/** Bundles `entry` as `.playpen/<name>.mjs`. Gives nothing, and reports why, if the user's code does not parse. */
export async function bundleFile(
  root: string,
  entry: string,
  name: string,
  diagnostics: Diagnostics,
): Promise<Bundle | undefined> {
  const path = join(root, ".playpen", `${name}.mjs`);
  try {
    const { outputFiles, metafile } = await build({
      absWorkingDir: root,
      entryPoints: [entry],
      outfile: path,
      write: false,
      metafile: true,
      bundle: true,
      packages: "external",
      platform: "node",
      format: "esm",
      target: `node${process.versions.node}`,
      sourcemap: "inline",
      sourcesContent: false,
      logLevel: "silent",
      plugins: [ownRuntime],
    });
    const code = outputFiles[0]?.text ?? "";
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, code);
    return {
      path,
      code: code.replace(/^\/\/# sourceMappingURL=.*/m, "").replaceAll(threadFile("index").href, ""),
      inputs: Object.keys(metafile.inputs),
      packages: Object.values(metafile.outputs)
        .flatMap(({ imports }) => imports)
        .flatMap(({ path: name }) => (isBuiltin(name) ? [] : (PACKAGE_NAME.exec(name)?.[0] ?? [])))
        .filter((name) => name !== "playpen-gen"),
    };
  } catch (error) {
    if (!(error instanceof Error && "errors" in error)) throw explain("cannot write to .playpen/", error);
    for (const message of error.errors as Message[]) report(root, message, diagnostics);
    return undefined;
  } finally {
    await stop();
  }
}

function report(root: string, { text, location }: Message, diagnostics: Diagnostics): void {
  const stub = /^No matching export in "(.*U\.ts)" for import "default"/.exec(text)?.[1];
  if (stub !== undefined) return diagnostics.error(stub, NO_NODE_CLASS);
  if (location === null) return diagnostics.error("src", text);
  const file = new SourceFile(location.file, readFileSync(resolve(root, location.file), "utf8"));
  const lineStart = file.text.split("\n", location.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
  // esbuild counts columns in bytes.
  const column = Buffer.from(location.lineText).subarray(0, location.column).toString().length;
  return diagnostics.error(file.at(lineStart + column), text);
}
