import { buffer } from "node:stream/consumers";
import { ZipFile } from "yazl";

const REL = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

export interface Extras {
  strings?: string[];
  is1904?: boolean;
  /** XML that follows each sheet's rows. */
  after?: string;
}

/** The cell styles of `workbook`, by their position. */
export const STYLE = { date: 1, custom: 2, padded: 3, percent: 4, time: 5, money: 6 };

/** A workbook in the form that Excel saves. Each sheet is its rows' XML; a name in brackets is hidden. */
export function workbook(
  sheets: Record<string, string | Buffer>,
  { strings = [], is1904 = false, after = "" }: Extras = {},
) {
  const names = Object.keys(sheets);
  const link = (id: string, type: string, target: string) =>
    `<Relationship Id="${id}" Type="${REL}/${type}" Target="${target}"/>`;
  const parts = {
    "_rels/.rels": `<Relationships>${link("a", "officeDocument", "xl/workbook.xml")}</Relationships>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${names.map((_, at) => link(`s${at}`, "worksheet", `/xl/worksheets/${at}.xml`)).join("")}${link("b", "styles", "styles.xml")}${link("c", "sharedStrings", "sharedStrings.xml")}</Relationships>`,
    "xl/workbook.xml": `<x:workbook><x:workbookPr date1904="${Number(is1904)}"/><x:sheets>${names.map((name, at) => `<x:sheet name="${name}" state="${name.startsWith("(") ? "hidden" : "visible"}" r:id="s${at}"/>`).join("")}</x:sheets></x:workbook>`,
    "xl/sharedStrings.xml": `<sst>${strings.map((xml) => `<si>${xml}</si>`).join("")}</sst>`,
    "xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-407]d/\\ mmm\\ yy;@"/><numFmt numFmtId="165" formatCode="00000"/><numFmt numFmtId="166" formatCode="#,##0\\ &quot;days&quot;;[Red]\\-0"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>${[0, 14, 164, 165, 10, 21, 166].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`,
  };
  const zip = new ZipFile();
  for (const [name, xml] of Object.entries(parts)) zip.addBuffer(Buffer.from(xml), name);
  for (const [at, rows] of Object.values(sheets).entries()) {
    const pieces = ["<worksheet><sheetData>", rows, `</sheetData>${after}</worksheet>`];
    zip.addBuffer(Buffer.concat(pieces.map((piece) => Buffer.from(piece))), `xl/worksheets/${at}.xml`, {
      compressionLevel: 1,
    });
  }
  zip.end();
  return buffer(zip.outputStream);
}

/** A row of cells: XML as it is, other text inline, and numbers plain. */
export function row(...cells: Array<string | number>) {
  const xml = (cell: string | number) =>
    typeof cell === "number"
      ? `<c><v>${cell}</v></c>`
      : cell.startsWith("<")
        ? cell
        : `<c t="inlineStr"><is><t>${cell}</t></is></c>`;
  return `<row>${cells.map(xml).join("")}</row>`;
}

export function styled(style: number, value: number | string) {
  return `<c s="${style}"><v>${value}</v></c>`;
}
