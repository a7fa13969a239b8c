import { isUtf8 } from "node:buffer";
import { PlaypenError } from "../../../runtime/entries/basics.js";
import { Diagnostics, SourceFile, type Place, type Word } from "../../compiler/diagnostics.js";
import { nameKey } from "../../compiler/name-map.js";

/** What is to be renamed. `from` is spelt as its definition spells it. */
export interface Renaming {
  readonly kind: "field" | "table" | "node";
  readonly from: string;
  readonly to: string;
}

interface Edit {
  readonly length: number;
  readonly text: string;
}

/** The edits of a rename. Its warnings are places that it leaves to the user, and an error stops it. */
export class Plan {
  readonly diagnostics = new Diagnostics();

  /** The new path of each file that moves. */
  readonly moves = new Map<string, string>();
  /** Whether a use that cannot be followed has stopped it. */
  hasDoubts = false;

  private readonly files = new Map<string, { file: SourceFile; edits: Map<number, Edit> }>();

  constructor(
    readonly renaming: Renaming,
    private readonly isForced: boolean,
  ) {}

  /** Notes a use that cannot be followed. With a table that fails aloud, but with a field it could change a result. */
  doubt(place: Place | string, message: string): void {
    const stops = this.renaming.kind === "field" && !this.isForced;
    this.hasDoubts ||= stops;
    this.diagnostics[stops ? "error" : "warning"]("rename", place, message);
  }

  /** The paths of the files that change. */
  get paths(): string[] {
    return [...this.files.keys()];
  }

  /** Whether a name in a schema file or a process, where case does not count, is the old one. */
  isOld(name: string): boolean {
    return nameKey(name) === nameKey(this.renaming.from);
  }

  /** Puts `text` in place of `length` characters. */
  replace({ file, offset }: Place, length: number, text: string): void {
    const entry = this.files.get(file.path) ?? { file, edits: new Map<number, Edit>() };
    this.files.set(file.path, entry);
    entry.edits.set(offset, { length, text });
  }

  /** Puts another name in place of a word, inside any quotes that it has. */
  respell({ text, place: { file, offset } }: Word, name = this.renaming.to): void {
    const apart = text.normalize("NFD");
    const written = file.text.startsWith(apart, offset) ? apart : text;
    this.replace(file.at(file.text.indexOf(written, offset)), written.length, name);
  }

  /** A file's bytes with its edits made. Its byte order mark and line ends stay as they are. */
  apply(path: string, bytes: Uint8Array): Buffer {
    const entry = this.files.get(path);
    const before = Buffer.from(bytes);
    if (entry === undefined) return before;
    if (!isUtf8(bytes)) throw new PlaypenError(`${path} is not UTF-8, so it cannot be changed safely`);
    const [, mark = "", text = ""] = /^(\ufeff?)(.*)$/s.exec(before.toString()) ?? [];
    if (new SourceFile(path, text).text !== entry.file.text)
      throw new PlaypenError(`${path} changed during the rename; try again`);
    const characters = text.match(/\r\n|[^]/g) ?? [];
    for (const [offset, { length, text: inserted }] of [...entry.edits].toSorted(([a], [b]) => b - a))
      characters.splice(offset, length, inserted);
    return Buffer.from(mark + characters.join(""));
  }
}
