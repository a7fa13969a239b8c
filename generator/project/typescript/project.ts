import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { Project, ts, type SourceFile as CodeFile, type Node } from "ts-morph";
import { explain, PACKAGE_ROOT, packageFolder } from "../../../runtime/entries/basics.js";
import { SourceFile, type Place } from "../../compiler/diagnostics.js";
import { hasHeader } from "../../compiler/emit/header.js";
import type { Generation } from "../../compiler/generate.js";
import { OWN_TYPES } from "../link.js";

/**
 * A playpen's TypeScript, compiled against what its sources generate now. The generated files on disk
 * play no part, so they may be stale or absent, and nothing is ever written.
 */
export class UserCode {
  readonly project: Project;

  private readonly sources = new Map<CodeFile, SourceFile>();

  /** `more` are files to add to those of `tsconfig.json`, or to put in their place, by their path from the root. */
  constructor(
    private readonly root: string,
    readonly generation: Generation,
    more: ReadonlyMap<string, Uint8Array> = new Map(),
  ) {
    this.project = openProject(root);
    const put = (path: string, text: string): void =>
      void this.project.createSourceFile(join(root, path), text, { overwrite: true });
    for (const [path, bytes] of more) put(path, new TextDecoder().decode(bytes));
    for (const [path, text] of generation.files) if (path.endsWith(".ts")) put(path, withoutCodecs(text));
    for (const [path, text] of generation.stubs) {
      if (path.endsWith(".ts") && !this.project.addSourceFileAtPathIfExists(join(root, path)))
        put(path, text);
    }
    this.project.resolveSourceFileDependencies();
  }

  fileAt(path: string): CodeFile | undefined {
    return this.project.getSourceFile(join(this.root, path));
  }

  pathOf(file: CodeFile): string {
    return relative(this.root, file.getFilePath()).replaceAll("\\", "/");
  }

  /** Whether a file is in the playpen, and written by its user. */
  isOwn(file: CodeFile): boolean {
    const path = this.pathOf(file);
    return (
      !/^\.\.\/|^\w:|(?:^|\/)node_modules\//.test(path) &&
      !hasHeader(file.getFullText()) &&
      !this.generation.files.has(path)
    );
  }

  /** The user's files, without those of a node that no process has, whose base is no longer generated. */
  ownFiles(): CodeFile[] {
    const isUnused = (path: string): boolean => {
      const stub = path.replace(/^src\/nodes\/([^/]+)\/.*/, "src/nodes/$1/$1U.ts");
      return (
        /^src\/nodes\/[^/]+\//.test(path) &&
        this.fileAt(stub) !== undefined &&
        !this.generation.stubs.has(stub)
      );
    };
    return this.project.getSourceFiles().filter((file) => this.isOwn(file) && !isUnused(this.pathOf(file)));
  }

  placeAt(file: CodeFile, position: number): Place {
    const text = file.getFullText();
    const source = this.sources.get(file) ?? new SourceFile(this.pathOf(file), text);
    this.sources.set(file, source);
    return source.atRaw(text, position);
  }

  placeOf(node: Node): Place {
    return this.placeAt(node.getSourceFile(), node.getStart());
  }
}

/** With the playpen's own settings, or else the scaffold's. This installation supplies the runtime's types, as it does the runtime. */
function openProject(root: string): Project {
  const own = join(root, "tsconfig.json");
  const hasOwn = existsSync(own);
  try {
    const project = new Project({
      tsConfigFilePath: hasOwn ? own : join(PACKAGE_ROOT, "playpen-template/tsconfig.json"),
      skipAddingFilesFromTsConfig: !hasOwn,
      skipFileDependencyResolution: true,
    });
    const {
      paths,
      typeRoots = [join(root, "node_modules/@types")],
      types = ["node"],
    } = project.getCompilerOptions();
    project.compilerOptions.set({
      ...(!hasOwn && { module: ts.ModuleKind.Preserve }),
      noEmit: true,
      types,
      typeRoots: [...typeRoots, dirname(packageFolder("@types/node"))],
      paths: {
        ...paths,
        ...OWN_TYPES,
      },
    });
    return project;
  } catch (error) {
    throw explain("cannot read tsconfig.json", error);
  }
}

/** A queue's codecs say nothing of its types, and those of a wide table would overflow this compiler's stack. */
function withoutCodecs(generated: string): string {
  return generated.replace(/^(const table: .*) = \{$[^]*/m, "declare $1;\n");
}
