import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { followLinks, isWithin } from "../../runtime/entries/basics.js";
import { Diagnostics, type SourceFile } from "../compiler/diagnostics.js";
import { checkProcesses, checkSchema, type Generation } from "../compiler/generate.js";
import { collectNodes } from "../compiler/process/nodes.js";
import type { Schema } from "../compiler/schema/model.js";
import { NameMap } from "../compiler/name-map.js";
import type { Sources } from "../compiler/sources.js";
import { PROCESS_NAME, readSources } from "../project/find.js";

/** What the compiler makes of a playpen, with the editor's unsaved text in place of the files. */
export interface Analysis extends Pick<Generation, "processes" | "diagnostics"> {
  readonly sources: Sources;
  /** While a schema file cannot be read at all, this is the last that could. */
  readonly schema: Schema;
  /** The schema files and the processes, by path. */
  readonly files: ReadonlyMap<string, SourceFile>;
}

/** The text of each open file, by its path with no link in it. */
export type OpenFiles = ReadonlyMap<string, { getText(): string }>;

/** A playpen that has a file open in the editor. It reads the disk, and never writes to it. */
export class OpenPlaypen {
  /** The root with no link in it. */
  readonly root: string;
  /** The last analysis that has ended. */
  last: Analysis | undefined;

  /** The real paths of the files that it reads. */
  private read = new Set<string>();
  private checked:
    | { sources: Sources; result: Awaited<ReturnType<typeof checkSchema>>; diagnostics: Diagnostics }
    | undefined;
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<Analysis> | undefined;

  constructor(
    /** The root as the editor spells it. */
    private readonly shownRoot: string,
    private readonly open: OpenFiles,
  ) {
    this.root = followLinks(shownRoot);
  }

  /** Whether a change to a file could change its analysis. */
  dependsOn(file: string): boolean {
    return this.read.has(file) || isWithin(this.root, file);
  }

  /** Marks its analysis as out of date. */
  touch(): void {
    this.next = undefined;
  }

  /** Its analysis as of now. Only one is made at a time. */
  current(): Promise<Analysis> {
    this.next ??= this.running.then(() => this.analyse());
    this.running = this.next.catch(() => {});
    return this.next;
  }

  /** The path from the root of a file, if that is one of its sources. */
  pathOf(file: string, { sources }: Analysis): string | undefined {
    return [...sources.keys()].find((path) => this.realPath(path) === file);
  }

  realPath(path: string): string {
    return followLinks(resolve(this.root, path));
  }

  /** A source's path as the editor would spell it. */
  shownPath(path: string): string {
    return isAbsolute(path) || path.startsWith("../") ? resolve(this.root, path) : join(this.shownRoot, path);
  }

  private async analyse(): Promise<Analysis> {
    const sources = await this.readSources();
    const own = new Map([...sources].filter(([path]) => !/\.strm$/i.test(path)));
    if (this.checked === undefined || !isDeepStrictEqual(this.checked.sources, own)) {
      const diagnostics = new Diagnostics();
      this.checked = { sources: own, result: await checkSchema(own, diagnostics), diagnostics };
    }
    const [{ inputs, schema }, diagnostics] = [
      this.checked.result,
      Diagnostics.of(this.checked.diagnostics.items),
    ];
    const { processes, processFiles } = await checkProcesses(sources, schema, diagnostics);
    collectNodes(processes, diagnostics);
    const sheets = [...inputs.includes, inputs.own].flatMap(({ dictionary, tables }) =>
      [dictionary ?? [], tables ?? []].flat(),
    );
    return (this.last = {
      sources,
      schema: schema ?? this.last?.schema ?? { fields: new NameMap(), tables: new NameMap() },
      processes,
      diagnostics,
      files: new Map([...sheets, ...processFiles].map((file) => [file.path, file])),
    });
  }

  private async readSources(): Promise<Sources> {
    const [sources, folder] = [await readSources(this.root), this.realPath("src")];
    const unsaved = [...this.open.keys()].filter(
      (file) => dirname(file) === folder && PROCESS_NAME.test(basename(file)),
    );
    const paths = new Map(
      [...unsaved.map((file) => `src/${basename(file)}`), ...sources.keys()].map((path) => [
        this.realPath(path),
        path,
      ]),
    );
    this.read = new Set(paths.keys());
    for (const [file, path] of paths) {
      const text = this.open.get(file)?.getText();
      if (text !== undefined) sources.set(path, Buffer.from(text));
    }
    return sources;
  }
}
