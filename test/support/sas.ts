/** A column to write. It is a number of 8 bytes, unless it has a `width` or is `text`. */
export interface SasSpec {
  name: string;
  text?: boolean;
  width?: number;
  format?: string;
  label?: string;
}

type Row = ReadonlyArray<number | string | Uint8Array | null>;

/** A subheader or a row on a page, with the flags of its pointer. `to` is where a moved row went. */
export interface SasEntry {
  bytes: Buffer;
  stored?: number;
  to?: [page: number, entry: number];
}

const PAGE_HEAD = 40;
const POINTER = 24;
const MISSING = Buffer.from("0000000000feffff", "hex");
const COLUMNS_PER_SUBHEADER = 50;

const widthOf = (column: SasSpec) => column.width ?? 8;
const rowBytes = (columns: SasSpec[]) => columns.reduce((sum, column) => sum + widthOf(column), 0);
const pageBytes = (columns: SasSpec[]) => Math.ceil((rowBytes(columns) + PAGE_HEAD) / 65_536) * 65_536;

/**
 * A plain 64-bit, little-endian, UTF-8 .sas7bdat file, page by page. The header needs the number of
 * rows, so give a generator a `length`: `Object.assign(rows(), { length })`.
 */
export function* writeSas(columns: SasSpec[], rows: Iterable<Row> & { length: number }): Generator<Buffer> {
  const size = pageBytes(columns);
  const groups: SasEntry[][] = [];
  let room = 0;
  for (const entry of sasSubheaders(columns, rows.length)) {
    const needed = entry.bytes.length + POINTER;
    if (needed > room) {
      groups.push([]);
      room = size - PAGE_HEAD;
    }
    groups.at(-1)?.push(entry);
    room -= needed;
  }
  const perPage = Math.floor((size - PAGE_HEAD) / rowBytes(columns));
  yield sasHeader(groups.length + Math.ceil(rows.length / perPage), size);
  for (const entries of groups) yield sasPage(0, entries, [], size);
  const packed: Buffer[] = [];
  for (const row of rows) {
    if (packed.push(sasRow(columns, row)) === perPage) yield sasPage(0x100, [], packed.splice(0), size);
  }
  if (packed.length > 0) yield sasPage(0x100, [], packed, size);
}

/** The header of a file. */
export function sasHeader(pages: number, size = 65_536) {
  const header = Buffer.alloc(8192);
  header.write("c2ea8160b31411cfbd92080009c7318c181f10113322003333010231", 12, "hex");
  header[70] = 20;
  header.write("SAS FILE", 84);
  header.write("DATA    ", 156);
  header.writeUInt32LE(header.length, 200);
  header.writeUInt32LE(size, 204);
  header.writeUInt32LE(pages, 208);
  header.write("9.0401M6Linux", 224);
  return header;
}

/** A page of the given type, with entries at its end and rows after their pointers. */
export function sasPage(type: number, entries: SasEntry[], rows: Buffer[] = [], size = 65_536) {
  const page = Buffer.alloc(size);
  page.writeUInt16LE(type, 32);
  page.writeUInt16LE(entries.length + rows.length, 34);
  page.writeUInt16LE(entries.length, 36);
  let [at, end] = [PAGE_HEAD, size];
  for (const { bytes, stored = 0, to } of entries) {
    bytes.copy(page, (end -= bytes.length));
    page.writeUInt32LE(to?.[0] ?? end, at);
    page.writeUInt32LE(to?.[1] ?? bytes.length, at + 8);
    page.set([stored, 1], at + 16);
    at += POINTER;
  }
  for (const row of rows) at += row.copy(page, at);
  return page;
}

/** The bytes of a row. A value given as bytes is written as it is. */
export function sasRow(columns: SasSpec[], row: Row) {
  const bytes = Buffer.alloc(rowBytes(columns), " ");
  const double = Buffer.alloc(8);
  let at = 0;
  for (const [index, column] of columns.entries()) {
    const [value, width] = [row[index], widthOf(column)];
    if (typeof value === "number") {
      double.writeDoubleLE(value);
      double.copy(bytes, at, 8 - width);
    } else if (value !== null) {
      const given = Buffer.from(value);
      if (given.length > width) throw new Error(`a value of ${column.name} is wider than ${width} bytes`);
      given.copy(bytes, at);
    } else if (!column.text) MISSING.copy(bytes, at, 8 - width);
    at += width;
  }
  return bytes;
}

/** The subheaders that describe a file, in SAS's order, with one of text for every 50 columns. */
export function sasSubheaders(columns: SasSpec[], rows: number): SasEntry[] {
  const rowSize = subheader("f7f7f7f700000000", 808);
  rowSize.writeUInt32LE(rowBytes(columns), 40);
  rowSize.writeUIntLE(rows, 48, 6);
  rowSize.writeUInt32LE(columns.length, 72);
  const count = subheader("f6f6f6f600000000", 24);
  count.writeUInt32LE(columns.length, 8);
  const [texts, names, attributes, formats]: Buffer[][] = [[], [], [], []];
  let start = 0;
  for (let first = 0; first < columns.length; first += COLUMNS_PER_SUBHEADER) {
    const some = columns.slice(first, first + COLUMNS_PER_SUBHEADER);
    let text = Buffer.alloc(28);
    const refer = (target: Buffer, at: number, words = "") => {
      const ref = [texts.length, text.length, Buffer.byteLength(words)];
      for (const [index, value] of ref.entries()) target.writeUInt16LE(words ? value : 0, at + 2 * index);
      text = Buffer.concat([text, Buffer.from(words)]);
    };
    const name = sized("ffffffffffffffff", 28 + 8 * some.length);
    const attribute = sized("fcffffffffffffff", 28 + 16 * some.length);
    for (const [index, column] of some.entries()) {
      refer(name, 16 + 8 * index, column.name);
      attribute.writeUInt32LE(start, 16 + 16 * index);
      attribute.writeUInt32LE(widthOf(column), 24 + 16 * index);
      attribute[30 + 16 * index] = column.text ? 2 : 1;
      start += widthOf(column);
      const format = subheader("fefbffffffffffff", 64);
      refer(format, 46, column.format);
      refer(format, 52, column.label);
      formats.push(format);
    }
    const block = sized("fdffffffffffffff", text.length + 20);
    text.copy(block, 10, 2);
    texts.push(block);
    names.push(name);
    attributes.push(attribute);
  }
  return [rowSize, count, ...texts, ...names, ...attributes, ...formats].map((bytes) => ({ bytes }));
}

function subheader(signature: string, length: number) {
  const bytes = Buffer.alloc(length);
  bytes.write(signature, "hex");
  return bytes;
}

function sized(signature: string, length: number) {
  const bytes = subheader(signature, length);
  bytes.writeUInt16LE(length - 20, 8);
  return bytes;
}
