import { posix } from "node:path";
import type { Archive, XmlListener } from "./archive.js";
import { unescapeText } from "./notation.js";

/** What a number cell's format says of it: a date, a time of day, a percentage, or the width that zeros pad it to. */
export type NumberStyle = "date" | "time" | "percent" | number;

/** A sheet of a workbook. */
export interface Sheet {
  readonly name: string;
  readonly part: string;
  readonly isHidden: boolean;
}

/** All of a workbook but the cells of its sheets. */
export interface Book {
  readonly archive: Archive;
  readonly sheets: readonly Sheet[];
  readonly dateSystem: 1900 | 1904;
  /** Whether the program that wrote it left its formulas for Excel to work out. */
  readonly isUncalculated: boolean;
  readonly strings: readonly string[];
  readonly styles: readonly NumberStyle[];
}

/** Reads a workbook's list of sheets, its shared strings and its number formats. */
export async function readBook(archive: Archive): Promise<Book> {
  const main =
    (await relationsOf(archive, "")).find(({ type }) => type === "officeDocument")?.part ?? "xl/workbook.xml";
  const relations = await relationsOf(archive, main);
  const sheets: Sheet[] = [];
  let dateSystem: 1900 | 1904 = 1900;
  let isUncalculated = false;
  await archive.read(main, {
    open(tag, attributes): void {
      if (tag === "workbookPr" && /^(?:1|true)$/.test(attributes.date1904 ?? "")) dateSystem = 1904;
      if (tag === "calcPr") isUncalculated = /^(?:1|true)$/.test(attributes.fullCalcOnLoad ?? "");
      const id =
        tag === "sheet" ? Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1] : undefined;
      const part = relations.find((relation) => relation.id === id && relation.type === "worksheet")?.part;
      if (part !== undefined)
        sheets.push({
          name: unescapeText(attributes.name ?? ""),
          part,
          isHidden: /hidden/i.test(attributes.state ?? ""),
        });
    },
  });
  const [strings, styles]: [string[], NumberStyle[]] = [[], []];
  for (const { type, part } of relations) {
    if (type === "sharedStrings") await archive.read(part, sharedStrings(strings));
    if (type === "styles") await archive.read(part, numberStyles(styles));
  }
  return { archive, sheets, dateSystem, isUncalculated, strings, styles };
}

async function relationsOf(
  archive: Archive,
  part: string,
): Promise<Array<{ id: string; type: string; part: string }>> {
  const relations: Array<{ id: string; type: string; part: string }> = [];
  const { dir, base } = posix.parse(part);
  await archive.read(posix.join(dir, "_rels", `${base}.rels`), {
    open(tag, { Id = "", Type = "", Target = "" }): void {
      if (tag === "Relationship")
        relations.push({
          id: Id,
          type: posix.basename(Type),
          part: posix.resolve("/", dir, Target).slice(1),
        });
    },
  });
  return relations;
}

/** Gathers the text of a string that may come in styled runs, without its phonetic guide. */
export class RichText implements XmlListener {
  private pieces = "";
  private inText = false;
  private inGuide = false;

  open(tag: string): void {
    if (tag === "rPh") this.inGuide = true;
    this.inText = tag === "t" && !this.inGuide;
  }

  text(text: string): void {
    if (this.inText) this.pieces += text;
  }

  close(tag: string): void {
    if (tag === "rPh") this.inGuide = false;
    this.inText = false;
  }

  take(): string {
    const text = unescapeText(this.pieces);
    this.pieces = "";
    return text;
  }
}

function sharedStrings(strings: string[]): XmlListener {
  const rich = new RichText();
  return {
    open: (tag) => rich.open(tag),
    text: (text) => rich.text(text),
    close: (tag) => (tag === "si" ? void strings.push(rich.take()) : rich.close(tag)),
  };
}

function numberStyles(styles: NumberStyle[]): XmlListener {
  const codes = new Map<number, string>();
  let section = "";
  return {
    open(tag, { numFmtId = "0", formatCode = "" }): void {
      if (["numFmts", "cellStyleXfs", "cellXfs", "dxfs"].includes(tag)) section = tag;
      if (tag === "numFmt" && section === "numFmts") codes.set(Number(numFmtId), formatCode);
      if (tag === "xf" && section === "cellXfs")
        styles.push(styleOf(Number(numFmtId), codes.get(Number(numFmtId))));
    },
  };
}

function styleOf(id: number, code: string | undefined): NumberStyle {
  if (code === undefined) {
    // The built-in formats. Those from 27 to 58 are East Asian, and those from 71 Thai.
    const within = (...ranges: Array<[number, number]>): boolean =>
      ranges.some(([low, high]) => id >= low && id <= high);
    if (within([9, 10])) return "percent";
    return within([18, 21], [32, 33], [45, 45], [47, 47])
      ? "time"
      : within([14, 22], [27, 36], [50, 58], [71, 81])
        ? "date"
        : 0;
  }
  const zeros = /^(0+)(?:_.)*(?:;|$)/.exec(code)?.[1];
  if (zeros !== undefined) return zeros.length;
  // Elapsed time, such as [h]:mm, is a number of days.
  const letters = /\[(?:h+|m+|s+)\]/i.test(code)
    ? ""
    : code.replaceAll(/"[^"]*"|\[[^\]]*\]|[\\_*].|general/gi, "");
  if (letters.includes("%")) return "percent";
  return /[dy]/i.test(letters) ? "date" : /[hs]/i.test(letters) ? "time" : /m/i.test(letters) ? "date" : 0;
}
