import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Connection, Diagnostic as Published, Location } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { attempt, describeFailure, followLinks } from "../../runtime/entries/basics.js";
import { pathOf, type Diagnostic, type Place, type SourceFile } from "../compiler/diagnostics.js";
import { groupBy } from "../compiler/name-map.js";
import { TABLES } from "../compiler/sources.js";
import { playpenAround } from "../project/find.js";
import { OpenPlaypen, type Analysis } from "./playpen.js";
import { rangeOf } from "./ranges.js";

/** An editor asks for completions just after a keystroke, and they should not have to wait for its diagnostics. */
const [PAUSE_MS, LONGEST_PAUSE_MS] = [12, 100];
const MOST_IN_A_FILE = 500;

/** An open file that is one of a playpen's sources. */
export interface Site {
  readonly playpen: OpenPlaypen;
  readonly analysis: Analysis;
  readonly file: SourceFile;
}

/** The open files, the playpens that they belong to, and the diagnostics that the editor has been sent. */
export class Workspace {
  /** By real path. */
  readonly open = new Map<string, TextDocument>();

  private readonly playpens = new Map<string, OpenPlaypen>();
  /** By real path, the playpen that each open file is in. */
  private readonly homes = new Map<string, OpenPlaypen>();
  private readonly found = new Map<OpenPlaypen, Map<string, Published[]>>();
  private readonly refreshing = new Set<OpenPlaypen>();
  private lastKeystroke = 0;

  constructor(private readonly connection: Connection) {}

  /** Hears of a file that has been opened or changed. */
  changed(document: TextDocument): void {
    const file = fileOf(document.uri);
    if (file === undefined) return;
    this.open.set(file, document);
    const root = this.homes.has(file)
      ? undefined
      : playpenAround(dirname(fileURLToPath(document.uri)), String);
    if (root !== undefined) {
      const playpen = this.playpens.get(followLinks(root)) ?? new OpenPlaypen(root, this.open);
      this.playpens.set(playpen.root, playpen);
      this.homes.set(file, playpen);
      this.refresh(playpen);
    }
    this.touched(document.uri);
  }

  closed(uri: string): void {
    const file = fileOf(uri) ?? "";
    const home = this.homes.get(file);
    this.open.delete(file);
    this.homes.delete(file);
    if (home !== undefined && ![...this.homes.values()].includes(home)) {
      this.playpens.delete(home.root);
      this.publish(home, new Map());
      this.found.delete(home);
    }
    this.touched(uri);
  }

  /** Hears that a file may have other text now, in the editor or on the disk. */
  touched(uri: string): void {
    const file = fileOf(uri);
    for (const playpen of this.playpens.values())
      if (file !== undefined && playpen.dependsOn(file)) this.refresh(playpen);
  }

  /** Where an open file stands. With `mayBeStale`, the analysis may be of the text before the last keystrokes. */
  async siteOf(uri: string, mayBeStale = false): Promise<Site | undefined> {
    const real = fileOf(uri) ?? "";
    // An included file need not be in a playpen of its own.
    const playpen = this.homes.get(real) ?? [...this.playpens.values()].find((each) => each.dependsOn(real));
    if (playpen === undefined) return undefined;
    const isUsable =
      mayBeStale && playpen.last !== undefined && playpen.pathOf(real, playpen.last) !== undefined;
    const analysis = isUsable ? (playpen.last as Analysis) : await playpen.current();
    const file = analysis.files.get(playpen.pathOf(real, analysis) ?? "");
    return file && { playpen, analysis, file };
  }

  /** The URI of one of a playpen's files, as the editor knows it. */
  uriOf(playpen: OpenPlaypen, path: string): string {
    return this.open.get(playpen.realPath(path))?.uri ?? pathToFileURL(playpen.shownPath(path)).href;
  }

  locationOf(playpen: OpenPlaypen, place: Place | string): Location {
    return {
      uri: this.uriOf(playpen, typeof place === "string" ? place : place.file.path),
      range: rangeOf(place),
    };
  }

  /** Hears that the user is typing. */
  typed(): void {
    this.lastKeystroke = performance.now();
  }

  private async pause(): Promise<void> {
    for (
      const latest = performance.now() + LONGEST_PAUSE_MS;
      performance.now() < Math.min(latest, this.lastKeystroke + PAUSE_MS);
    )
      await setTimeout(2);
  }

  private refresh(playpen: OpenPlaypen): void {
    this.typed();
    playpen.touch();
    if (this.refreshing.has(playpen)) return;
    const check = async (): Promise<void> => {
      await this.pause();
      const asked = playpen.current();
      const items = await asked.then(
        ({ diagnostics }) => diagnostics.items,
        (error: unknown): Diagnostic[] => [
          { severity: "error", code: "file", place: TABLES, message: describeFailure(error) },
        ],
      );
      if (!this.playpens.has(playpen.root)) return;
      // Ranges from before a keystroke would be out of place.
      if (playpen.current() !== asked) return check();
      const byPath = [...groupBy(items, pathOf)];
      this.publish(
        playpen,
        new Map(
          byPath.map(([path, own]) => [
            this.uriOf(playpen, path),
            own.slice(0, MOST_IN_A_FILE).map(published),
          ]),
        ),
      );
    };
    this.refreshing.add(playpen);
    void check().finally(() => this.refreshing.delete(playpen));
  }

  /** Each open source is sent its diagnostics even if it has none, so that an editor can tell that they are up to date. */
  private publish(playpen: OpenPlaypen, byUri: Map<string, Published[]>): void {
    const before = this.found.get(playpen)?.keys() ?? [];
    const sources = [...(playpen.last?.files.keys() ?? [])].flatMap(
      (path) => this.open.get(playpen.realPath(path))?.uri ?? [],
    );
    this.found.set(playpen, byUri);
    for (const uri of new Set([...before, ...byUri.keys(), ...sources])) {
      // Two playpens may include one file, and two processes one subprocess.
      const all = [...this.found.values()].flatMap((each) => each.get(uri) ?? []);
      const diagnostics = [...new Map(all.map((item) => [JSON.stringify(item), item])).values()];
      const version = this.open.get(fileOf(uri) ?? "")?.version;
      void this.connection.sendDiagnostics({ uri, diagnostics, ...(version !== undefined && { version }) });
    }
  }
}

function published({ severity, code, place, message }: Diagnostic): Published {
  return { severity: severity === "error" ? 1 : 2, code, source: "playpen", range: rangeOf(place), message };
}

/** The real path of a URI, if it is a file's. */
export function fileOf(uri: string): string | undefined {
  const path = attempt(() => fileURLToPath(uri));
  return path && followLinks(path);
}
