import type { Placement } from "../../connect/columns.js";
import type { Block, ByteSource, ByteTarget, ReadContext, TextWriter } from "../../connect/format.js";
import type { TextOptions } from "../../connect/options.js";
import { delimitedBlocks } from "../../connect/text/decode.js";
import type { TextStyle } from "../../connect/text/encode.js";
import { sampleForms } from "../../connect/text/layout.js";
import { TextWindow } from "../../connect/text/window.js";
import type { NativeNumber } from "../../connect/values/forms.js";
import type { TableShape } from "../../core/table.js";

/**
 * Stages rows as the text that `COPY` reads, so that loading is only sending the file. In that format each row is one
 * line, so the line in a server's error is the row.
 */
export function stageCopy(target: ByteTarget, { fields }: TableShape): TextWriter {
  const style: TextStyle = {
    prefixes: fields.map((_, at) => (at === 0 ? "" : "\t")),
    ending: "\n",
    missing: "\\N",
    escapes: { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" },
    brackets: "{}",
    // In this form an instant is also accepted by `date` and `time` columns.
    timeMark: " ",
  };
  return { style, write: ({ bytes }) => target.write(bytes), close: () => target.close() };
}

/** Reads the CSV that `COPY` writes: it has no header and nothing to trim, and every line is a row. */
export async function* readCopy(
  source: ByteSource,
  table: TableShape,
  placements: readonly Placement[],
  /** For each column, its number type if it has one. */
  natives: ReadonlyArray<NativeNumber | undefined>,
  options: TextOptions,
  context: ReadContext,
): AsyncGenerator<Block> {
  const window = new TextWindow(source, "utf-8", false);
  try {
    const { length: width } = natives;
    const header = { delimiter: ",", headers: [], width, namedWidth: width, placements, preamble: 0 };
    const forms = (await sampleForms(window, table, header)).map((form, at) => ({
      ...form,
      native: natives[placements[at]?.column ?? -1],
    }));
    const plan = {
      name: source.name,
      countsRows: true,
      layout: { ...header, forms },
      trim: false,
      keepsEmptyRows: true,
      options,
    };
    yield* delimitedBlocks("pg", window, plan, context);
  } finally {
    await window.close();
  }
}
