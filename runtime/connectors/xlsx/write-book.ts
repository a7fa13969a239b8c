import type { Readable } from "node:stream";
import { ZipFile } from "yazl";
import type { ByteTarget } from "../../connect/format.js";
import { escapeText } from "./notation.js";
import { MAIN_NAMESPACE, MOST_PLACES } from "./write-sheet.js";

const SCHEMAS = "http://schemas.openxmlformats.org";
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml";

const FIRST_OWN_FORMAT = 164;
const OWN_FORMATS = [
  String.raw`yyyy\-mm\-dd`,
  String.raw`yyyy\-mm\-dd\ hh:mm:ss`,
  ...Array.from({ length: MOST_PLACES }, (_, at) => `0.${"0".repeat(at + 1)}`),
].map((code, at) => `<numFmt numFmtId="${FIRST_OWN_FORMAT + at}" formatCode="${code}"/>`);

// In the order of `STYLES`, after the default.
const CELL_FORMATS = [
  [0, 0],
  [0, 1],
  [FIRST_OWN_FORMAT, 0],
  [FIRST_OWN_FORMAT + 1, 0],
  [1, 0],
  [49, 0],
  ...Array.from({ length: MOST_PLACES }, (_, at) => [FIRST_OWN_FORMAT + 2 + at, 0]),
].map(
  ([format, font]) =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`,
);

const STYLES_XML =
  `<styleSheet xmlns="${MAIN_NAMESPACE}"><numFmts count="${OWN_FORMATS.length}">${OWN_FORMATS.join("")}</numFmts>` +
  '<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>' +
  '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2"><fill><patternFill patternType="none"/></fill>' +
  '<fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>' +
  '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>' +
  `<cellXfs count="${CELL_FORMATS.length}">${CELL_FORMATS.join("")}</cellXfs>` +
  '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>';

/** Zips sheets, each a local file of XML, into a workbook. */
export async function writeBook(
  sheets: ReadonlyArray<{ name: string; path: string }>,
  target: ByteTarget,
): Promise<void> {
  const each = (make: (number: number, name: string) => string): string =>
    sheets.map(({ name }, at) => make(at + 1, name)).join("");
  const relation = (id: string, type: string, to: string): string =>
    `<Relationship Id="${id}" Type="${RELATIONSHIPS}/${type}" Target="${to}"/>`;
  const relations = (body: string): string =>
    `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${body}</Relationships>`;
  const content = (part: string, type: string): string =>
    `<Override PartName="/xl/${part}.xml" ContentType="${CONTENT}.${type}+xml"/>`;
  const parts = {
    "[Content_Types].xml":
      `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="xml" ContentType="application/xml"/>` +
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
      `${content("workbook", "sheet.main")}${content("styles", "styles")}${each((n) => content(`worksheets/sheet${n}`, "worksheet"))}</Types>`,
    "_rels/.rels": relations(relation("rId1", "officeDocument", "xl/workbook.xml")),
    "xl/workbook.xml":
      `<workbook xmlns="${MAIN_NAMESPACE}" xmlns:r="${RELATIONSHIPS}"><bookViews><workbookView/></bookViews>` +
      `<sheets>${each((n, name) => `<sheet name="${escapeText(name)}" sheetId="${n}" r:id="rId${n}"/>`)}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations(
      each((n) => relation(`rId${n}`, "worksheet", `worksheets/sheet${n}.xml`)) +
        relation("styles", "styles", "styles.xml"),
    ),
    "xl/styles.xml": STYLES_XML,
  };
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  zip.on("error", (error: Error) => output.destroy(error));
  // With a fixed time, the same rows give the same bytes.
  const entry = { mtime: new Date(2000, 0, 1), mode: 0o100644 };
  for (const [name, xml] of Object.entries(parts)) {
    zip.addBuffer(
      Buffer.from(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n${xml}`),
      name,
      entry,
    );
  }
  for (const [at, { path }] of sheets.entries()) zip.addFile(path, `xl/worksheets/sheet${at + 1}.xml`, entry);
  zip.end();
  for await (const chunk of output as AsyncIterable<Buffer>) await target.write(chunk);
  await target.close();
}
