import {
  rowTooLong,
  type BlockDecoder,
  type ByteSource,
  type Piece,
  type ReadContext,
} from "../../connect/format.js";
import type { TextOptions } from "../../connect/options.js";
import { cutBlocks, type RowFinder } from "../../connect/text/blocks.js";
import { TextWindow } from "../../connect/text/window.js";
import type { Cells } from "../../connect/values/cells.js";
import { SAMPLE_ROWS, type FieldForm } from "../../connect/values/forms.js";
import { rawRowsMaker, type Mapping } from "../../connect/values/raw-rows.js";
import { readRecords } from "../../connect/values/records.js";
import type { TableShape } from "../../core/table.js";
import { LF } from "./marks.js";
import { rowTexts, type JsonReading } from "./records.js";
import { Shapes } from "./shapes.js";
import { JsonSplitter, TOO_LONG_HINT } from "./split.js";

type Options = TextOptions & Omit<JsonReading, "byLines">;

/** All that it takes to read the blocks of a JSON Lines file. */
export interface LinesPlan {
  readonly name: string;
  readonly options: Options;
  readonly forms: readonly FieldForm[];
}

/** Reads the objects of a document. */
export function readDocument(
  source: ByteSource,
  table: TableShape,
  options: Options,
  context: ReadContext,
): AsyncGenerator<Piece> {
  const shapes = new Shapes(source.name, table, options.columns);
  async function* blocks(): AsyncGenerator<Cells> {
    let hint = "";
    const hear = (path: string): void => {
      context.foundAt?.(path);
      hint = `. Its rows were taken from ${path}; records= names another place, and records=. reads it all as one row`;
    };
    for await (const texts of rowTexts(source, { ...options, byLines: false }, hear))
      yield* shapes.blocks(texts);
    shapes.checkAllSeen(hint);
  }
  return readRecords({ ...mappingOf(source.name, table), blocks: blocks() }, table, options);
}

/** Reads an object from each line. Once the forms are settled and every field has been seen, the rest can be read anywhere. */
export async function* readLines(
  source: ByteSource,
  table: TableShape,
  options: Options,
  context: ReadContext,
): AsyncGenerator<Piece> {
  const { name } = source;
  const [shapes, window] = [
    new Shapes(name, table, options.columns),
    new TextWindow(source, options.encoding),
  ];
  async function* opening(): AsyncGenerator<Cells> {
    let rows = 0;
    for await (const texts of new JsonSplitter(name, window, true).batches()) {
      yield* shapes.blocks(texts);
      if ((rows += texts.length) >= SAMPLE_ROWS && shapes.hasSeenAll) return;
    }
    shapes.checkAllSeen("");
  }
  try {
    const forms = yield* readRecords({ ...mappingOf(name, table), blocks: opening() }, table, options);
    const plan: LinesPlan = { name, options, forms };
    yield* cutBlocks(window, { connector: "jsonl", plan }, wholeLines, context, (line) =>
      rowTooLong(`${name}:${line}`, TOO_LONG_HINT),
    );
  } finally {
    await window.close();
  }
}

/** Cuts those blocks into cells. */
export function linesDecoder({ name, options, forms }: LinesPlan, table: TableShape): BlockDecoder {
  const [shapes, rawRowsOf] = [
    new Shapes(name, table, options.columns),
    rawRowsMaker(mappingOf(name, table), table, options, forms),
  ];
  return function* ({ bytes, first }) {
    for (const cells of shapes.blocks(JsonSplitter.linesIn(name, bytes, first))) yield rawRowsOf(cells);
  };
}

function wholeLines(bytes: Buffer): ReturnType<RowFinder> {
  let [end, count] = [0, 0];
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, (end = at + 1))) count++;
  return { end, count };
}

/** `Shapes` gives each field a column of its own. */
function mappingOf(name: string, { fields }: TableShape): Mapping {
  return {
    headers: fields.map((field) => field.name),
    placements: fields.map((_, column) => ({ column })),
    describe: (line) => `${name}:${line}`,
  };
}
