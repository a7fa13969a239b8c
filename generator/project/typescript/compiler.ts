import { dirname, join, sep } from "node:path";
import { serverFS } from "typescript/fs";
import { API, type CompilerOptions, type Diagnostic } from "typescript/sync";
import { PACKAGE_ROOT, packageFolder } from "../../../runtime/entries/basics.js";
import type { DiskView } from "../disk-view.js";
import { OWN_TYPES } from "../link.js";

/** The compiler's own `lib.*.d.ts`, which change only with this installation. */
const STANDARD_LIBRARY = /[/\\]@typescript[/\\]typescript-[\w-]+[/\\]lib[/\\]lib\.[\w.]*d\.ts$/;

const NO_INPUTS = 18_003;

/** A playpen's `tsconfig.json`, read. */
export interface CompilerConfig {
  readonly options: CompilerOptions;
  readonly fileNames: readonly string[];
  readonly errors: readonly Diagnostic[];
}

/** Lends `work` TypeScript's native compiler, which sees the disk only through a view and writes nothing. */
export function withCompiler<Result>(view: DiskView, work: (api: API) => Result): Result {
  const api = new API({
    cwd: view.root,
    fs: {
      fileExists: (path) => view.kind(path) === "file",
      directoryExists: (path) => view.kind(path) === "folder",
      getAccessibleEntries: (path) => ({ ...view.listing(path), symlinks: undefined }),
      readFile: (path) => (STANDARD_LIBRARY.test(path) ? serverFS.useOS : view.text(path)),
      realpath: (path) => view.realPath(path).replaceAll(sep, "/"),
      stat: serverFS.useOS,
      writeFile: serverFS.noop,
      removeFile: serverFS.noop,
    },
  });
  try {
    return work(api);
  } finally {
    api.close();
  }
}

/** The playpen's own settings, or else the scaffold's. This installation supplies the runtime's types, as it does the runtime. */
export function readCompilerConfig(api: API, view: DiskView): CompilerConfig {
  const { root } = view;
  const own = join(root, "tsconfig.json");
  // With no settings of its own, code is held to the checks that guard results, and to none of style.
  const implied = {
    extends: join(PACKAGE_ROOT, "playpen-template/tsconfig.json"),
    compilerOptions: { module: "preserve", noImplicitOverride: false, allowImportingTsExtensions: true },
    include: ["src", "test"],
  };
  const { options, fileNames, errors } =
    view.kind(own) === "file"
      ? api.parseConfigFile(own)
      : api.parseJsonConfigFileContent(implied, { configDirectory: root });
  const { paths, types = ["node"] } = options;
  const hasNodeTypes = api.getEffectiveTypeRoots(options).some((folder) => view.kind(join(folder, "node")));
  return {
    fileNames,
    errors: errors.filter(({ code }) => code !== NO_INPUTS),
    options: {
      pathsBasePath: root,
      ...options,
      noEmit: true,
      noCheck: false,
      composite: false,
      types,
      ...(!hasNodeTypes && {
        typeRoots: [...api.getEffectiveTypeRoots(options), dirname(packageFolder("@types/node"))],
      }),
      paths: {
        ...paths,
        ...OWN_TYPES,
      },
    } as CompilerOptions,
  };
}
