import type { ByteSource } from "../../connect/format.js";
import { kindOfFormat, type SasKind } from "./dates.js";
import { expandRdc, expandRle, type Expander } from "./decompress.js";
import { damaged, type Layout } from "./header.js";
import { readPages, type Page } from "./pages.js";
import { Subheaders, type RowSize, type TextRef } from "./subheaders.js";
import { SasText } from "./text.js";

/** A column as the file describes it. With no label, `label` is empty. */
export interface SasColumn {
  readonly name: string;
  readonly label: string;
  readonly kind: SasKind;
}

/** A column, and where it lies in a row. */
export interface StoredColumn extends SasColumn {
  readonly start: number;
  readonly width: number;
}

/** All that it takes to read a file's rows. */
export interface DataSet {
  readonly layout: Layout;
  readonly text: SasText;
  readonly columns: readonly StoredColumn[];
  readonly rowSize: RowSize;
  readonly expand: Expander;
  readonly lastSubheaderSlot: number;
}

/** A file whose description has been read. It must be closed. */
export interface OpenDataSet extends DataSet {
  /** Gives every page from the first, once. */
  pages(): AsyncIterable<Page>;
  close(): Promise<void>;
}

const MAX_HELD_BYTES = 4 * 1024 * 1024;
// Where the name of the compression lies in files that have no reference to it.
const USUAL_COMPRESSION: TextRef = { block: 0, start: 12, length: 8 };

/** Reads as far as the end of a file's description. If that is far in, the rows take a second pass. */
export async function openDataSet(source: ByteSource, encoding?: string): Promise<OpenDataSet> {
  const rest = readPages(source);
  const close = async (): Promise<void> => {
    await rest.return();
  };
  try {
    const { value: first } = await rest.next();
    if (first === undefined) throw damaged(source.name, "it has no pages");
    const { layout, encodingCode, pageBytes } = first.header;
    const subheaders = new Subheaders(layout);
    subheaders.add(first);
    let held: Page[] | undefined = [first];
    while (!subheaders.isComplete) {
      const { value: page } = await rest.next();
      if (page === undefined) break;
      subheaders.add(page);
      if (page.number * pageBytes > MAX_HELD_BYTES) held = undefined;
      held?.push(page);
    }
    if (held === undefined) await close();
    const pages = async function* (): AsyncGenerator<Page> {
      yield* held?.splice(0) ?? [];
      yield* held === undefined ? readPages(source) : rest;
    };
    return { ...describe(layout, subheaders, new SasText(encodingCode, encoding)), pages, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function describe(layout: Layout, subheaders: Subheaders, text: SasText): DataSet {
  const { rowSize, columnCount, names, attributes, formats } = subheaders;
  const incomplete = (): never => {
    throw damaged(layout.name, "the description of its columns is incomplete");
  };
  if (rowSize === undefined || names.length !== columnCount || attributes.length !== columnCount) {
    return incomplete();
  }
  // Formats go by position, so a lost one would shift the rest to the wrong columns.
  if (formats.length !== 0 && formats.length !== columnCount) return incomplete();
  const bytesOf = (ref: TextRef | undefined): Buffer =>
    ref === undefined ? Buffer.alloc(0) : (subheaders.text(ref) ?? incomplete());
  const columns = attributes.map(({ start, width, type }, index): StoredColumn => {
    const name = text.decode(bytesOf(names[index]));
    if (name === undefined) throw text.invalid(`${layout.name}: the name of column ${index + 1}`);
    if (!(type === 1 ? width >= 3 && width <= 8 : type === 2)) {
      throw damaged(layout.name, `column ${index + 1} has an impossible type or width`);
    }
    const kind = type === 2 ? "text" : kindOfFormat(text.display(bytesOf(formats[index]?.format)));
    return { name, label: text.display(bytesOf(formats[index]?.label)), kind, start, width };
  });
  checkFit(layout.name, columns, rowSize.bytes);
  const isRdc = [rowSize.compression, USUAL_COMPRESSION].some(
    (ref) => ref !== undefined && subheaders.text(ref)?.toString("latin1") === "SASYZCR2",
  );
  const expand = isRdc ? expandRdc : expandRle;
  return { layout, text, columns, rowSize, expand, lastSubheaderSlot: subheaders.lastSlot };
}

function checkFit(name: string, columns: readonly StoredColumn[], rowBytes: number): void {
  let end = 0;
  for (const { start, width } of columns.toSorted((a, b) => a.start - b.start)) {
    if (start < end) throw damaged(name, "its columns overlap");
    end = start + width;
  }
  if (end > rowBytes) throw damaged(name, "its columns do not fit in its rows");
}
